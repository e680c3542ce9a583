import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isDark } from "../shell/preferences";
import { param } from "../shell/router";
import { ticks, useSize } from "../ui/charts";
import { count, microseconds, number } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { spell } from "../workbench/marks";
import { lanesOf, spanAt, type TimelineData } from "./lanes";
import { arrowsInView, layersOf, paint, paletteOf, ROW_PIXELS } from "./paint";
import { chosenInstruction, isOnSelectedLine, PIPES, type Profile, selectInstruction } from "./pipes";
import { useZoom } from "./zoom";

const LABEL_PIXELS = 104;
const PIXELS_A_TICK = 110;
const CLICK_PIXELS = 4;
const WHEEL_PIXELS_TO_DOUBLE = 120;
const HELP = "Ctrl+wheel zooms, and dragging moves. Thin lines are waits. A click shows source and IR.";

export function Timeline({ profile, timeline }: { profile: Profile; timeline: TimelineData }) {
  const data = useMemo(() => lanesOf(timeline), [timeline]);
  const chosen = chosenInstruction(profile);
  const layers = useMemo(
    () => layersOf(data, profile.instructions, (each) => each === chosen || isOnSelectedLine(each)),
    [data, chosen, param("line")],
  );
  const { range, zoom, pan, reset } = useZoom(data.end, Math.max(data.end, timeline.cycles));
  const [from, to] = range;
  const scroller = useSize<HTMLDivElement>();
  const width = Math.max(1, scroller.width - LABEL_PIXELS);
  const height = Math.min(scroller.height, data.lanes.length * ROW_PIXELS);
  const [scrolled, setScrolled] = useState(0);
  const view = { range, width, height, scrolled };
  const [readout, setReadout] = useState("");
  const canvas = useRef<HTMLCanvasElement>(null);
  const palette = useRef<Record<string, string>>({});
  // A label that the edge cut would read as another number.
  const lastTick = to - ((to - from) * PIXELS_A_TICK) / 2 / width;
  const times = ticks(from / profile.clock_mhz, lastTick / profile.clock_mhz, width / PIXELS_A_TICK);

  useLayoutEffect(() => {
    if (canvas.current) palette.current = paletteOf(canvas.current);
  }, [isDark.value]);
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext("2d");
    if (!pen) return;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    const gridCycles = times.map((time) => time * profile.clock_mhz);
    paint(pen, { data, layers, palette: palette.current, gridCycles, ...view });
  }, [layers, range, width, height, scrolled, isDark.value, devicePixelRatio]);

  const under = ({ offsetX, offsetY }: MouseEvent) => {
    const lane = data.lanes[Math.floor((offsetY + scrolled) / ROW_PIXELS)];
    const place = lane && spanAt(lane, from + ((to - from) * offsetX) / width, (2 * (to - from)) / width);
    if (!lane || place === undefined) return undefined;
    return { lane, item: lane.items[place] ?? 0, start: lane.starts[place] ?? 0, length: lane.lengths[place] ?? 0 };
  };
  const describe = (event: MouseEvent) => {
    const span = under(event);
    if (!span) return "";
    const { lane, item, start, length } = span;
    const each = lane.pipe && profile.instructions[item];
    const what = each ? [each.name, each.stack[0] && spell(each.stack[0])] : [`program ${item}`];
    const time = `${each?.stall_cycles ? "waits " : ""}${count(length, "cycle")} from cycle ${number(start)}`;
    const estimate = `${microseconds(length / profile.clock_mhz)} estimated`;
    return [...what, time, estimate, each?.operation].filter(Boolean).join(" · ");
  };
  const drag = useRef({ x: 0, travelled: 0 });
  const press = (event: PointerEvent) => {
    canvas.current?.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, travelled: 0 };
  };
  const move = (event: PointerEvent) => {
    if (!canvas.current?.hasPointerCapture(event.pointerId)) return setReadout(describe(event));
    const by = drag.current.x - event.clientX;
    drag.current = { x: event.clientX, travelled: drag.current.travelled + Math.abs(by) };
    pan(by / width);
  };
  const click = (event: MouseEvent) => {
    const span = under(event);
    if (drag.current.travelled < CLICK_PIXELS) selectInstruction(profile, span?.lane.pipe && span.item);
  };
  const wheel = (event: WheelEvent) => {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : event.shiftKey && event.deltaY;
    if (event.ctrlKey || event.metaKey) zoom(2 ** (-event.deltaY / WHEEL_PIXELS_TO_DOUBLE), event.offsetX / width);
    else if (sideways) pan(sideways / width);
    else return;
    event.preventDefault();
  };

  const labels = useMemo(
    () => (
      <div class="labels" style={{ width: `${LABEL_PIXELS}px`, lineHeight: `${ROW_PIXELS}px` }}>
        {data.lanes.map(({ core, pipe }, row) => (
          <div key={row} class={pipe ? "muted" : "core"} title={pipe && PIPES[pipe].does}>
            {pipe ?? core}
          </div>
        ))}
      </div>
    ),
    [data],
  );
  return (
    <section class="pane timeline" aria-label="Timeline">
      <div class="bar">
        <span class="sample muted">{timeline.sample}</span>
        <span class="spacer" />
        <IconButton icon="minus" label="Zoom out (-)" onClick={() => zoom(0.5)} />
        <IconButton icon="plus" label="Zoom in (=)" onClick={() => zoom(2)} />
        <IconButton icon="fit" label="Show the whole sample (0)" onClick={reset} />
      </div>
      <div class="axis">
        <small>Estimated µs</small>
        {times.map((time, place) => (
          <small
            key={place}
            style={{ left: `${LABEL_PIXELS + (width * (time * profile.clock_mhz - from)) / (to - from)}px` }}
          >
            {time.toLocaleString("en-US", { maximumFractionDigits: 6 })}
          </small>
        ))}
      </div>
      <div class="lanes" ref={scroller.ref} onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}>
        <div>
          {labels}
          <canvas
            ref={canvas}
            width={Math.round(width * devicePixelRatio)}
            height={Math.round(height * devicePixelRatio)}
            style={{ width: `${width}px`, height: `${height}px` }}
            onPointerDown={press}
            onPointerMove={move}
            onPointerLeave={() => setReadout("")}
            onClick={click}
            onDblClick={(event) => zoom(3, event.offsetX / width)}
            onWheel={wheel}
          />
        </div>
      </div>
      <footer class="bar">
        <span class={readout ? "facts readout" : "facts"}>{readout || HELP}</span>
        <span class="spacer" />
        {!arrowsInView(data, view) && <span class="badge">Zoom in for arrows from set to wait</span>}
      </footer>
    </section>
  );
}
