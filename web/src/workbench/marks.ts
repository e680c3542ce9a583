// How a job's tabs draw on the source.
import { signal } from "@preact/signals";
import { diffArrays } from "diff";
import { useLayoutEffect, useState } from "preact/hooks";
import type { SourceLine } from "../api/types";
import { param, setParams } from "../shell/router";

/** Lines are those of the job's own files; the editor follows them through later edits. */
export interface LineMark extends SourceLine {
  /** Colours the line. */
  severity?: "error" | "warning" | "advice";
  /** Shown under the line. */
  message?: string;
  /** A short figure for the gutter. */
  figure?: string;
  /** From 0 to 1: the length of a bar behind the figure. */
  heat?: number;
  /** Explains the figure, on hover. */
  hint?: string;
}

/** Past this it is another text, and comparing would hold up typing. */
const MOST_EDITS = { maxEditLength: 500 };

export const marks = signal(new Map<object, LineMark[]>());

/** Those with a message, which findings have. */
export const messageMarks = () => [...marks.value.values()].flat().filter(({ message }) => message);

/** Shows marks for as long as the calling component lives. */
export function useMarks(make: () => LineMark[], inputs: unknown[]) {
  const [owner] = useState({});
  useLayoutEffect(() => {
    marks.value = new Map(marks.peek()).set(owner, make());
    return () => {
      marks.value = new Map([...marks.peek()].filter(([key]) => key !== owner));
    };
  }, inputs);
}

export const spell = ({ file, line }: SourceLine) => `${file}:${line}`;

/** The source line in the address. The editor shows it, and sets it when the cursor moves. */
export function selectedLine(): SourceLine | null {
  const [, file, line] = /^(.+):(\d+)$/.exec(param("line") ?? "") ?? [];
  return file ? { file, line: Number(line) } : null;
}

/** Whether the selected line is one of these. */
export const hasSelected = (lines: SourceLine[]) => lines.some((line) => spell(line) === param("line"));

export const selectLine = (line: SourceLine | null) => setParams({ line: line && spell(line) });

/** Maps the line numbers of one text to those of an edited copy. A line that was changed has none. */
export function lineMap(from: string, to: string): (line: number) => number | undefined {
  if (from === to) return (line) => line;
  const kept = new Map<number, number>();
  let [old, now] = [1, 1];
  for (const { added, removed, count } of diffArrays(from.split("\n"), to.split("\n"), MOST_EDITS) ?? []) {
    for (let step = 0; step < count && !added && !removed; step++) kept.set(old + step, now + step);
    old += added ? 0 : count;
    now += removed ? 0 : count;
  }
  return (line) => kept.get(line);
}
