import { SourceLink } from "../job/Findings";
import { useKeys } from "../shell/keys";
import { useCurrentInView } from "../ui/controls";
import { bytes, clamp, classes, number } from "../ui/format";
import { Head } from "../ui/tables";
import {
  type Buffer,
  huesOf,
  isLit,
  isLiveAtPeak,
  notesOf,
  originOf,
  type Space,
  selectBuffer,
  totalOf,
  typeOf,
} from "./plan";

/** Those that decide whether the kernel fits come first. */
const byWeight = (space: Space) =>
  space.buffers.toSorted(
    (a, b) => Number(isLiveAtPeak(b, space)) - Number(isLiveAtPeak(a, space)) || totalOf(b) - totalOf(a),
  );

export function useBufferKeys(space: Space, chosen?: Buffer) {
  const step = (by: number) => () => {
    const order = byWeight(space);
    const next = order[clamp((chosen ? order.indexOf(chosen) : -1) + by, 0, order.length - 1)];
    if (next) selectBuffer(space, next);
  };
  useKeys("Memory", [
    ["j", "Next buffer", step(1)],
    ["k", "Previous buffer", step(-1)],
  ]);
}

export function Buffers({ space, chosen }: { space: Space; chosen?: Buffer }) {
  const table = useCurrentInView<HTMLTableElement>(chosen);
  const hues = huesOf(space);
  return (
    <div class="scrolls">
      <table class="rows" aria-label="Buffers" ref={table}>
        <Head titles={["Buffer", "Source", "", "Offset", "Lines of IR", "Size"]} />
        <tbody>
          {byWeight(space).map((buffer, place) => (
            <tr key={place} aria-current={buffer === chosen} class={classes(isLit(buffer) && "lit")}>
              <td class="tight">
                <button type="button" class="link mono" onClick={() => selectBuffer(space, buffer)}>
                  <span class="swatch" style={{ "--hue": hues.get(originOf(buffer)) }} />
                  {buffer.name} <span class="t-type">{typeOf(buffer)}</span>
                </button>
              </td>
              <td>
                {buffer.stack.map((source, depth) => (
                  <span key={depth} class="muted">
                    {depth > 0 && " from "}
                    <SourceLink at={source} />
                  </span>
                ))}
              </td>
              <td class="muted">
                {isLiveAtPeak(buffer, space) && <span class="badge unbroken">at peak</span>} {notesOf(buffer)}
              </td>
              <td class="muted">{buffer.offsets.map(number).join(" / ") || "not placed"}</td>
              <td class="tight muted">
                {buffer.first}–{buffer.last}
              </td>
              <td class="figure">{bytes(totalOf(buffer))}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
