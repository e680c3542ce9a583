// How a job's tabs draw on the source.
import { signal } from "@preact/signals";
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

export const marks = signal(new Map<object, LineMark[]>());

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

/** Maps the line numbers of one text to those of an edited copy. Changed lines, and those between shifts, have none. */
export function lineMap(from: string, to: string): (line: number) => number | undefined {
  if (from === to) return (line) => line;
  const [old, now] = [from.split("\n"), to.split("\n")];
  const shift = now.length - old.length;
  const head = old.findIndex((text, place) => text !== now[place]);
  const tail = old.findLastIndex((text, place) => text !== now[place + shift]);
  return (line) => {
    if (head < 0 || line - 1 < head) return line;
    if (line - 1 > tail) return line + shift;
    return shift === 0 && old[line - 1] === now[line - 1] ? line : undefined;
  };
}
