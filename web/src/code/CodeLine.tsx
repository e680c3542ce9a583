import { useMemo } from "preact/hooks";
import { classes } from "../ui/format";
import { type Language, tokens } from "./syntax";
import { differingSpans, spansOf } from "./words";

interface Props {
  text: string;
  language: Language;
  /** The line that it replaces, or is replaced by. */
  other?: string;
  masked: boolean;
  find: string;
}

const DIFFERS = 1;
const FOUND = 2;
const DEEPEST_HANG = 24;

/** A long line wraps a little further in than it starts. */
export const hangOf = (line: string) => `${Math.min(line.search(/\S|$/), DEEPEST_HANG) + 4}ch`;

export function CodeLine({ text, language, other, masked, find }: Props) {
  return useMemo(() => {
    const flags = new Uint8Array(text.length);
    for (const span of other === undefined ? [] : differingSpans(text, other, masked)) flags.fill(DIFFERS, ...span);
    for (const span of spansOf(text, find)) flags.fill(FOUND, ...span);
    const pieces = [];
    let start = 0;
    for (const token of tokens(text, language)) {
      for (const tokenEnd = start + token.text.length; start < tokenEnd; ) {
        let end = start + 1;
        while (end < tokenEnd && flags[end] === flags[start]) end++;
        const names = classes(token.kind, flags[start] === DIFFERS && "differs", flags[start] === FOUND && "found");
        pieces.push(names ? <span class={names}>{text.slice(start, end)}</span> : text.slice(start, end));
        start = end;
      }
    }
    return <code style={{ "--hang": hangOf(text) }}>{pieces}</code>;
  }, [text, language, other, masked, find]);
}
