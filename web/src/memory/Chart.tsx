// Address against lifetime.
import { useMemo } from "preact/hooks";
import { param } from "../shell/router";
import { bytes, classes, largest, number } from "../ui/format";
import { type Buffer, boxesOf, huesOf, isLit, notesOf, originOf, type Space, selectBuffer, typeOf } from "./plan";

const MOST_LINE_TICKS = 12;
const MOST_ADDRESS_TICKS = 8;
/** Of a step: half the width of a buffer that lives for one line. */
const MOMENT = 0.3;
const share = (part: number, whole: number) => `${(100 * part) / whole}%`;

interface Props {
  space: Space;
  chosen?: Buffer;
  /** Whether the addresses go up to the capacity, however little is used. */
  whole: boolean;
}

export function Chart({ space, chosen, whole }: Props) {
  const { capacity, buffers, peak } = space;
  const boxes = useMemo(() => boxesOf(space), [space]);
  // Most lines of IR start and end no lifetime, so only those that do get a step.
  const lines = [...new Set([peak, ...buffers.flatMap(({ first, last }) => [first, last])])].sort((a, b) => a - b);
  const steps = new Map(lines.map((line, place) => [line, place + 0.5]));
  const x = (line: number) => steps.get(line) ?? 0;
  const ends = boxes.map(({ buffer, offset }) => offset + buffer.size);
  const top = 1.04 * largest([...ends, space.needed, whole ? capacity : 1]);
  const gap = 2 ** Math.max(0, Math.ceil(Math.log2(top / MOST_ADDRESS_TICKS)));
  const addresses = Array.from({ length: Math.ceil(top / gap) }, (_, place) => place * gap);
  const hues = huesOf(space);
  const dims = param("line") !== null && buffers.some(isLit);

  const box = ({ buffer, offset }: (typeof boxes)[number], place: number) => {
    const margin = buffer.first === buffer.last ? MOMENT : 0;
    const facts = [`${buffer.name} ${typeOf(buffer)}`, originOf(buffer), bytes(buffer.size), notesOf(buffer)];
    const placed = buffer.offsets.length ? `bytes ${number(offset)} to ${number(offset + buffer.size)}` : "not placed";
    const style = {
      left: share(x(buffer.first) - margin, lines.length),
      width: share(x(buffer.last) - x(buffer.first) + 2 * margin, lines.length),
      bottom: share(offset, top),
      height: share(buffer.size, top),
      "--hue": hues.get(originOf(buffer)),
      "--padding": share(buffer.padding, buffer.size),
    };
    return (
      <button
        type="button"
        key={place}
        tabIndex={-1}
        class={classes("buffer", buffer.temporary && "scratch", dims && !isLit(buffer) && "dim")}
        style={style}
        title={[...facts, placed].filter(Boolean).join("\n")}
        aria-current={buffer === chosen}
        onClick={() => selectBuffer(space, buffer)}
      >
        <span>
          {[buffer.stack[0] && `line ${buffer.stack[0].line}`, bytes(buffer.size)].filter(Boolean).join(" · ")}
        </span>
      </button>
    );
  };
  return (
    <figure class="memory-chart" aria-label={`Buffers in ${space.name}, by address and lifetime`}>
      <div class="plot">
        {addresses.map((address) => (
          <div key={address} class="level" style={{ bottom: share(address, top) }}>
            <small>{bytes(address)}</small>
          </div>
        ))}
        {lines.map(
          (line, place) =>
            place % Math.ceil(lines.length / MOST_LINE_TICKS) === 0 && (
              <small key={line} class="line-tick" style={{ left: share(x(line), lines.length) }}>
                {line}
              </small>
            ),
        )}
        {boxes.map(box)}
        <div class="peak" style={{ left: share(x(peak), lines.length) }}>
          <small>peak</small>
        </div>
        {capacity <= top && (
          <div class="beyond" style={{ bottom: share(capacity, top) }}>
            <small>capacity {bytes(capacity)}</small>
          </div>
        )}
      </div>
      <figcaption>
        <small>Lifetime, in lines of IR</small>
      </figcaption>
    </figure>
  );
}
