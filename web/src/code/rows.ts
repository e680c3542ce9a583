// Lays out the server's diff as rows.
import type { Change } from "../api/types";

/** Lines count from 0. A row that is not `changed` has the same line on both sides. */
export interface LineRow {
  before?: number;
  after?: number;
  changed?: boolean;
  /** Inline, the line of the other side that this one replaces or is replaced by. */
  counterpart?: number;
  startsChange?: boolean;
}

/** Stands for `hidden` unchanged rows, from the row `from`. */
type Fold = { from: number; hidden: number };
export type Row = LineRow | Fold;

const CONTEXT = 3;
const LOOKAHEAD = 12;

export const splitLines = (text: string) => (text ? text.split("\n") : []);
const range = (start: number, end: number) => Array.from({ length: end - start }, (_, offset) => start + offset);
const operation = (line = "") => /(?<![%\w])[a-z_][\w.]*/i.exec(line)?.[0];

/** Puts a removed line beside the next added line with the same operation, and the lines between them in order. */
function paired(change: Change, before: string[], after: string[]): LineRow[] {
  const rows: LineRow[] = [];
  let [old, next] = [change.before_start, change.after_start];
  const zipUpTo = (oldEnd: number, end: number) => {
    while (old < oldEnd || next < end) {
      rows.push({ before: old < oldEnd ? old++ : undefined, after: next < end ? next++ : undefined, changed: true });
    }
  };
  const even = change.before_end - old === change.after_end - next;
  for (const line of even ? [] : range(old, change.before_end)) {
    const wanted = operation(before[line]);
    const candidates = range(next, Math.min(change.after_end, next + LOOKAHEAD));
    const match = candidates.find((candidate) => operation(after[candidate]) === wanted);
    if (match === undefined) continue;
    zipUpTo(line, match);
    zipUpTo(line + 1, match + 1);
  }
  zipUpTo(change.before_end, change.after_end);
  return rows;
}

const stacked = (pairs: LineRow[]): LineRow[] => [
  ...pairs.flatMap(({ before, after }) => (before === undefined ? [] : { before, counterpart: after, changed: true })),
  ...pairs.flatMap(({ before, after }) => (after === undefined ? [] : { after, counterpart: before, changed: true })),
];

/** `ir` is the later side alone and whole, with its new lines marked. */
export type Layout = "ir" | "inline" | "split";

export function layOut(before: string[], after: string[], changes: Change[], layout: Layout): LineRow[] {
  const rows: LineRow[] = [];
  const starts: number[] = [];
  let [old, next] = [0, 0];
  const keepUpTo = (end: number) => {
    while (next < end) rows.push({ before: old++, after: next++ });
  };
  for (const change of changes) {
    keepUpTo(change.after_start);
    starts.push(rows.length);
    const pairs = paired(change, before, after);
    for (const row of layout === "split" ? pairs : stacked(pairs)) {
      if (layout !== "ir" || row.after !== undefined) rows.push(row);
    }
    [old, next] = [change.before_end, change.after_end];
  }
  keepUpTo(after.length);
  for (const row of starts.flatMap((start) => rows[start] ?? [])) row.startsChange = true;
  return rows;
}

/** Hides the rows that are far from any change and from any row that is `wanted`. */
export function fold(rows: LineRow[], wanted: (row: LineRow, place: number) => boolean): Row[] {
  const shown = new Uint8Array(rows.length + CONTEXT + 1).fill(1, rows.length);
  rows.forEach((row, place) => {
    if (row.changed || wanted(row, place)) shown.fill(1, Math.max(0, place - CONTEXT), place + CONTEXT + 1);
  });
  const folded: Row[] = [];
  for (let place = 0; place < rows.length; ) {
    const hidden = shown.indexOf(1, place) - place;
    folded.push(hidden > 2 ? { from: place, hidden } : (rows[place] as LineRow));
    place += hidden > 2 ? hidden : 1;
  }
  return folded;
}
