import { useSize } from "../ui/charts";
import { percent, significant } from "../ui/format";
import type { Profile } from "./pipes";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [190, 44, 14, 20, 34];
const short = (value: number) => value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 2 });

/** A logarithmic scale over whole decades. */
function decades(least: number, most: number, start: number, end: number) {
  const [low, high] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
  const marks = Array.from({ length: high - low + 1 }, (_, place) => 10 ** (low + place));
  const at = (value: number) => start + ((end - start) * (Math.log10(value) - low)) / (high - low);
  return { at, marks, least: 10 ** low, most: 10 ** high };
}

export function Roofline({ roofline }: { roofline: Profile["roofline"] }) {
  const { intensity, gops, peak_gops, peak_gb_per_s, unit, bound } = roofline;
  if (![intensity, gops, peak_gops, peak_gb_per_s].every((value) => value > 0))
    return <p class="muted">A roofline needs a launch that both computes and moves data to or from GM.</p>;
  const roof = Math.min(peak_gops, intensity * peak_gb_per_s);
  return (
    <>
      <Plot roofline={roofline} />
      <p class="muted">
        {significant(gops)} Gop/s on the {unit} unit at {significant(intensity)} operations a byte is{" "}
        {percent(gops / roof)} of the roof: bound by {bound}.
      </p>
    </>
  );
}

function Plot({ roofline }: { roofline: Profile["roofline"] }) {
  const { intensity, gops, peak_gops, peak_gb_per_s } = roofline;
  const { ref, width } = useSize<HTMLDivElement>();
  const ridge = peak_gops / peak_gb_per_s;
  const x = decades(Math.min(intensity, ridge) / 3, Math.max(intensity, ridge) * 3, LEFT, width - RIGHT);
  const y = decades(Math.min(gops, x.least * peak_gb_per_s), Math.max(gops, peak_gops), HEIGHT - BOTTOM, TOP);
  const point = (at: number) => `${x.at(at)},${y.at(Math.min(peak_gops, at * peak_gb_per_s))}`;
  return (
    <div ref={ref}>
      <svg class="chart" width="100%" height={HEIGHT} role="img" aria-label="Roofline">
        {x.marks.map((mark) => (
          <g key={mark} transform={`translate(${x.at(mark)})`}>
            <line class="grid" y1={TOP} y2={HEIGHT - BOTTOM} />
            <text y={HEIGHT - BOTTOM + 14} text-anchor="middle">
              {short(mark)}
            </text>
          </g>
        ))}
        {y.marks.map((mark) => (
          <g key={mark} transform={`translate(0 ${y.at(mark)})`}>
            <line class="grid" x1={LEFT} x2={width - RIGHT} />
            <text x={LEFT - 6} y={4} text-anchor="end">
              {short(mark)}
            </text>
          </g>
        ))}
        <text y={10}>Estimated Gop/s</text>
        <text x={width - RIGHT} y={10} text-anchor="end">
          Roof: {significant(peak_gb_per_s)} GB/s, {significant(peak_gops)} Gop/s
        </text>
        <text x={(LEFT + width - RIGHT) / 2} y={HEIGHT - 4} text-anchor="middle">
          Operations a byte
        </text>
        <polyline class="roof" points={[x.least, ridge, x.most].map(point).join(" ")} />
        <polyline
          class="curve"
          stroke-dasharray="2 3"
          points={`${point(intensity)} ${x.at(intensity)},${y.at(gops)}`}
        />
        <circle cx={x.at(intensity)} cy={y.at(gops)} r={5} />
      </svg>
    </div>
  );
}
