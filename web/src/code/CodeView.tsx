// Read-only text, alone or as a diff, with lines that can be lit, picked and searched.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Change } from "../api/types";
import { useKeys } from "../shell/keys";
import { preference } from "../shell/preferences";
import { param, setParams } from "../shell/router";
import { classes, count } from "../ui/format";
import { CodeLine } from "./CodeLine";
import { LazyRows } from "./LazyRows";
import { fold, type Layout, type LineRow, layOut, type Row, splitLines } from "./rows";
import type { Language } from "./syntax";

const wraps = preference("wrap-ir", true);

export type Side = "before" | "after";

interface Props {
  text: string;
  language: Language;
  /** Makes it a diff, in which `text` is the later side. */
  diff?: { before: string; changes: Change[]; layout: Layout; masked: boolean };
  find?: string;
  isLit?: (side: Side, line: number) => boolean;
  /** Scrolls to the first lit line when this changes. */
  litBy?: string | null;
  onPick?: (side: Side, line: number) => void;
}

/** The lines of the later side that the address names, as `lines=12` or `lines=12-15`. Counted from 0 here. */
function pickedLines(): [number, number] | null {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(param("lines") ?? "") ?? [];
  return first ? [Number(first) - 1, Number(last) - 1] : null;
}

/** Give it a `key` that changes with the text. */
export function CodeView({ text, language, diff, find = "", isLit, litBy, onPick }: Props) {
  const layout = diff?.layout ?? "ir";
  const scroller = useRef<HTMLElement>(null);
  const [opened, setOpened] = useState<[number, number][]>([]);
  const lines = useMemo(
    () => ({ before: splitLines(diff?.before ?? ""), after: splitLines(text) }),
    [text, diff?.before],
  );
  const all = useMemo(
    () => layOut(lines.before, lines.after, diff?.changes ?? [], layout),
    [lines, diff?.changes, layout],
  );
  const picked = pickedLines();
  const onEitherSide = (test: (side: Side, line: number) => boolean | undefined) => (row: LineRow) =>
    Boolean(
      (row.after !== undefined && test("after", row.after)) ||
        (row.changed && row.before !== undefined && test("before", row.before)),
    );
  const lit = onEitherSide((side, line) => isLit?.(side, line));
  const found = onEitherSide((side, line) => find !== "" && lines[side][line]?.includes(find));
  const isPicked = ({ after = -1 }: LineRow) => picked !== null && picked[0] <= after && after <= picked[1];
  const isOpened = (place: number) => opened.some(([from, to]) => from <= place && place < to);

  // A click must not move the line under the pointer, so it neither scrolls nor folds anything.
  const clicked = useRef(false);
  const folded = useRef<Row[]>([]);
  const rows = useMemo(() => {
    if (layout === "ir") return all;
    if (clicked.current) return folded.current;
    const wanted = (row: LineRow, place: number) => isOpened(place) || lit(row) || found(row) || isPicked(row);
    return fold(all, wanted);
  }, [all, opened, find, litBy]);
  folded.current = rows;

  const places = (test: (row: LineRow) => unknown) =>
    rows.flatMap((row, place) => ("hidden" in row || !test(row) ? [] : place));
  const starts = (test: (row: LineRow) => boolean) =>
    places(test).filter((place, index, each) => each[index - 1] !== place - 1);
  const goal = useRef({ place: 0, marked: false });
  useMemo(() => {
    if (clicked.current) return;
    const changed = (test: (row: LineRow) => boolean) => (row: LineRow) => row.changed && test(row);
    const tests = [isPicked, changed(found), found, changed(lit), lit, (row: LineRow) => row.startsChange];
    const [place] = tests.flatMap((test) => places(test).slice(0, 1));
    goal.current = { place: place ?? 0, marked: false };
  }, [all, find, litBy]);
  useLayoutEffect(() => {
    const row = scroller.current?.querySelector<HTMLElement>(`[data-row="${goal.current.place}"]`);
    if (row && scroller.current)
      scroller.current.scrollTop = row.offsetTop - Math.min(140, scroller.current.clientHeight / 5);
  }, [goal.current]);
  useLayoutEffect(() => {
    clicked.current = false;
  }, [litBy, opened]);

  const [, redraw] = useState({});
  const step = (stops: number[], forward: boolean) => {
    const now = goal.current.place;
    const place = forward
      ? (stops.find((stop) => stop > now) ?? stops[0])
      : (stops.findLast((stop) => stop < now) ?? stops.at(-1));
    if (place === undefined) return;
    goal.current = { place, marked: true };
    redraw({});
  };
  const changes = () => places((row) => row.startsChange);
  const matches = () => (find ? places(found) : starts(lit));
  useKeys("Text", [
    ["w", "Wrap long lines, or cut them until clicked", () => (wraps.value = !wraps.value)],
    ["n", "Next change", () => step(changes(), true)],
    ["p", "Previous change", () => step(changes(), false)],
    [".", "Next match or lit line", () => step(matches(), true)],
    [",", "Previous match or lit line", () => step(matches(), false)],
  ]);

  const pick = (event: MouseEvent, side: Side, line: number) => {
    if (!event.shiftKey && !getSelection()?.isCollapsed) return;
    const ends = [line + 1, (event.shiftKey && picked ? picked[0] : line) + 1].sort((a, b) => a - b);
    setParams({ lines: side === "after" ? [...new Set(ends)].join("-") : null });
    if (event.shiftKey) return getSelection()?.empty();
    const before = param("line");
    onPick?.(side, line);
    clicked.current = param("line") !== before;
  };

  const cell = (row: LineRow, side: Side) => {
    const line = row[side];
    if (line === undefined) return <div class="cell absent" />;
    const otherSide = side === "after" ? "before" : "after";
    const other =
      row.changed && layout !== "ir" ? lines[otherSide][row[otherSide] ?? row.counterpart ?? -1] : undefined;
    const change = row.changed && (side === "after" ? "added" : "removed");
    return (
      // biome-ignore lint/a11y: the keyboard reaches lines through the source, the search and the keys above
      <div
        class={classes("cell", change, isLit?.(side, line) && "lit", side === "after" && isPicked(row) && "picked")}
        onClick={(event) => pick(event, side, line)}
      >
        <span class="line-number" data-number={line + 1} />
        <CodeLine
          text={lines[side][line] ?? ""}
          language={language}
          other={other}
          masked={diff?.masked ?? false}
          find={find}
        />
      </div>
    );
  };

  const draw = (place: number) => {
    const row = rows[place] as Row;
    if ("hidden" in row) {
      const open = () => setOpened([...opened, [row.from, row.from + row.hidden]]);
      return (
        <button type="button" class="fold" data-row={place} onClick={open}>
          {count(row.hidden, "unchanged line")}
        </button>
      );
    }
    return (
      <div class={classes("row", goal.current.marked && place === goal.current.place && "goal")} data-row={place}>
        {layout === "split" && cell(row, "before")}
        {cell(row, layout === "split" || row.after !== undefined ? "after" : "before")}
      </div>
    );
  };

  const digits = String(Math.max(lines.before.length, lines.after.length)).length;
  return (
    <section
      ref={scroller}
      class={classes("code", `as-${layout}`, !wraps.value && "unwrapped")}
      aria-label="Text"
      style={{ "--digits": `${digits}ch` }}
    >
      <LazyRows count={rows.length} row={draw} needed={goal.current.place} />
    </section>
  );
}
