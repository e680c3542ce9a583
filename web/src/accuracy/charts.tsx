import { useState } from "preact/hooks";
import { clamp, count, largest, number } from "../ui/format";
import type { Errors, Output } from "./api";
import { figure } from "./figures";

const edge = (ulps: number) => (ulps >= 1024 && Number.isFinite(ulps) ? `${ulps / 1024}K` : figure(ulps));

/** On a logarithmic scale, so that one wrong element shows beside a million right ones. */
export function Histogram({ output, judged }: { output: Output; judged: string }) {
  const series = [{ name: "Own precision", look: "own", bins: output.own_precision.histogram }];
  if (output.result) series.push({ name: judged, look: "judged", bins: output.result.histogram });
  const top = Math.log1p(
    largest(
      series.flatMap(({ bins }) => bins.map((bin) => bin.count)),
      1,
    ),
  );
  return (
    <figure aria-label={`Histogram of the errors of ${output.name}`}>
      <div class="histogram">
        {output.own_precision.histogram.map(({ max_ulps }, place) => (
          <div key={place}>
            <div class="bars">
              {series.map(({ name, look, bins }) => (
                <span
                  key={look}
                  class={look}
                  title={`${name}: ${count(bins[place]?.count ?? 0, "element")}`}
                  style={{ height: `${(100 * Math.log1p(bins[place]?.count ?? 0)) / top}%` }}
                />
              ))}
            </div>
            <small>{edge(Number(max_ulps))}</small>
          </div>
        ))}
      </div>
      <figcaption>
        Elements (log scale) with errors of up to so many ULPs
        {series.map(({ name, look }) => (
          <span key={look} class="key">
            <i class={look} /> {name}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

const span = (cell: number, size: number, extent: number) => {
  const [first, last] = [cell * size, Math.min((cell + 1) * size, extent) - 1];
  return first < last ? `${number(first)}–${number(last)}` : number(first);
};

export function HeatMap({ output, errors }: { output: Output; errors: Errors }) {
  const [hovered, hover] = useState<[number, number]>();
  const cells = errors.heat_map.max_ulps.map((row) => row.map(Number));
  const [rows, columns] = [cells.length, cells[0]?.length ?? 0];
  const [height = 1, width = 1] = errors.heat_map.cell_shape.map(Number);
  const last = output.shape.at(-1) ?? 1;
  const others = output.shape.slice(0, -1).reduce((product, extent) => product * extent, 1);
  // The scale's floor keeps errors of a last place or two pale.
  const top = Math.log1p(largest(cells.flat().filter(Number.isFinite), 64));
  const point = (event: PointerEvent) => {
    const box = (event.currentTarget as SVGElement).getBoundingClientRect();
    const at = (share: number, extent: number) => clamp(Math.floor(share * extent), 0, extent - 1);
    hover([at((event.clientY - box.top) / box.height, rows), at((event.clientX - box.left) / box.width, columns)]);
  };
  return (
    <figure aria-label={`Heat map of the errors of ${output.name}`}>
      <svg
        class="heat-map"
        viewBox={`0 0 ${columns} ${rows}`}
        preserveAspectRatio="none"
        role="img"
        aria-label="The largest error in each part of the output"
        onPointerMove={point}
        onPointerLeave={() => hover(undefined)}
      >
        {cells.flatMap((row, y) =>
          row.map(
            (ulps, x) =>
              ulps > 0 && (
                <rect
                  key={y * columns + x}
                  x={x}
                  y={y}
                  width={1}
                  height={1}
                  opacity={clamp(Math.log1p(ulps) / top, 0.06, 1)}
                />
              ),
          ),
        )}
      </svg>
      <figcaption>
        {hovered
          ? `Row ${span(hovered[0], height, others)}, column ${span(hovered[1], width, last)}: up to ${figure(cells[hovered[0]]?.[hovered[1]] ?? 0)} ULPs`
          : `Where the errors are, in ${number(others)} × ${number(last)} elements: up to ${figure(errors.max_ulps)} ULPs`}
      </figcaption>
    </figure>
  );
}
