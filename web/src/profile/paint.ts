// Draws the part of a timeline that is in view.
import { countUpTo, coverage, type Lane, type Lanes, type Range } from "./lanes";
import { type Instruction, PIPES } from "./pipes";

export const ROW_PIXELS = 20;
const INSET = 3;
const BAR = ROW_PIXELS - 2 * INSET;
/** Where spans are closer than this, a column of this width shows the share of its time that is busy. */
const COLUMN_PIXELS = 2;
const PIXELS_AN_ARROW = 2;
const LETTER_PIXELS = 6.1;
const DIMMED = 0.3;

/** Depends on the selection, but not on what is in view. */
export function layersOf({ lanes }: Lanes, instructions: Instruction[], isLit: (each: Instruction) => boolean) {
  const stalls = instructions.map((each) => each.stall_cycles > 0);
  const lit = instructions.some(isLit) ? instructions.map(isLit) : instructions.map(() => true);
  const sums = lanes.map((lane) => ({
    busy: coverage(lane, (item) => !lane.pipe || !stalls[item]),
    lit: coverage(lane, (item) => !lane.pipe || Boolean(lit[item] && !stalls[item])),
  }));
  return { instructions, stalls, lit, sums, dims: lit.includes(false) };
}

/** A canvas knows no CSS variables. */
export function paletteOf(probe: HTMLElement): Record<string, string> {
  const names = ["--ink", "--paper", "--panel", "--rule", "--edge", "--muted"];
  const resolve = (name: string) => {
    probe.style.color = `var(${name})`;
    return [name, getComputedStyle(probe).color];
  };
  return Object.fromEntries([...names, ...Object.values(PIPES).map(({ colour }) => colour)].map(resolve));
}

interface View {
  range: Range;
  width: number;
  height: number;
  scrolled: number;
}

interface Scene extends View {
  data: Lanes;
  layers: ReturnType<typeof layersOf>;
  palette: Record<string, string>;
  gridCycles: number[];
}

/** The arrows that touch the rows in view and end there, or null if they would hide the spans. */
export function arrowsInView({ arrows, arrowEnds }: Lanes, { range: [from, to], width, height, scrolled }: View) {
  const isShown = (row: number) => (row + 1) * ROW_PIXELS > scrolled && row * ROW_PIXELS < scrolled + height;
  const found = [];
  for (let place = countUpTo(arrowEnds, from - 1); place < arrows.length; place++) {
    const arrow = arrows[place];
    if (!arrow || arrow.to > to) break;
    if (isShown(arrow.fromRow) || isShown(arrow.toRow)) found.push(arrow);
    if (found.length > width / PIXELS_AN_ARROW) return null;
  }
  return found;
}

export function paint(pen: CanvasRenderingContext2D, scene: Scene) {
  const { data, layers, palette, range, width, height, scrolled } = scene;
  const [from, to] = range;
  const scale = width / (to - from);
  const x = (cycle: number) => (cycle - from) * scale;
  const use = (colour: string, alpha = 1) => {
    pen.fillStyle = pen.strokeStyle = palette[colour] ?? "";
    pen.globalAlpha = alpha;
  };

  const drawColumns = (before: (cycle: number) => number, top: number) => {
    let [runLeft, runHeight, done] = [0, 0, before(from)];
    for (let left = 0; left <= width + COLUMN_PIXELS; left += COLUMN_PIXELS) {
      const next = before(from + (left + COLUMN_PIXELS) / scale);
      const tall = left > width ? 0 : Math.ceil((BAR * (next - done) * scale) / COLUMN_PIXELS - 1e-6);
      done = next;
      if (tall === runHeight) continue;
      if (runHeight) pen.fillRect(runLeft, top + BAR - runHeight, left - runLeft, runHeight);
      [runLeft, runHeight] = [left, tall];
    }
  };

  const drawSpan = (lane: Lane, place: number, colour: string, top: number) => {
    const [start, item] = [lane.starts[place] ?? 0, lane.items[place] ?? 0];
    const left = Math.max(0, x(start));
    const size = Math.min(width, x(start + (lane.lengths[place] ?? 0))) - left;
    if (size <= 0) return;
    const isLit = !lane.pipe || layers.lit[item];
    if (lane.pipe && layers.stalls[item]) {
      use("--muted", isLit ? 0.6 : DIMMED / 2);
      return pen.fillRect(left, top + BAR / 2 - 1, size, 2);
    }
    use(colour, isLit ? 1 : DIMMED);
    pen.fillRect(left, top, size > 3 ? size - 0.5 : Math.max(size, 0.7), BAR);
    const letters = Math.floor((size - 6) / LETTER_PIXELS);
    if (letters < 4) return;
    use(lane.pipe && isLit ? "--paper" : "--ink");
    const text = lane.pipe ? (layers.instructions[item]?.name ?? "") : `program ${item}`;
    if (lane.pipe || text.length <= letters) pen.fillText(text.slice(0, letters), left + 3, top + BAR - 3.5);
  };

  pen.clearRect(0, 0, width, height);
  pen.font = '10px "JetBrains Mono", monospace';
  use("--rule");
  for (const cycle of scene.gridCycles) pen.fillRect(Math.round(x(cycle)), 0, 1, height);
  data.lanes.forEach((lane, row) => {
    const [top, sums] = [row * ROW_PIXELS - scrolled, layers.sums[row]];
    if (!sums || top < -ROW_PIXELS || top > height) return;
    if (!lane.pipe) {
      use("--panel");
      pen.fillRect(0, top, width, ROW_PIXELS);
    }
    const colour = lane.pipe ? PIPES[lane.pipe].colour : "--edge";
    const [first, end] = [Math.max(0, countUpTo(lane.starts, from) - 1), countUpTo(lane.starts, to)];
    if (end - first <= width / COLUMN_PIXELS) {
      for (let place = first; place < end; place++) drawSpan(lane, place, colour, top + INSET);
      return;
    }
    if (layers.dims) {
      use(colour, DIMMED);
      drawColumns(sums.busy, top + INSET);
    }
    use(colour);
    drawColumns(sums.lit, top + INSET);
  });

  const arrows = arrowsInView(data, scene) ?? [];
  use("--ink", arrows.length > width / 8 ? 0.35 : 0.6);
  for (const arrow of arrows) {
    const way = Math.sign(arrow.toRow - arrow.fromRow) || 1;
    const y = (row: number) => (row + 0.5) * ROW_PIXELS - scrolled;
    const [tipX, tipY] = [x(arrow.to), y(arrow.toRow) - way];
    pen.beginPath();
    pen.moveTo(x(arrow.from), y(arrow.fromRow));
    pen.lineTo(tipX, tipY);
    pen.moveTo(tipX - 2.5, tipY - 5 * way);
    pen.lineTo(tipX, tipY);
    pen.lineTo(tipX + 2.5, tipY - 5 * way);
    pen.stroke();
  }
}
