import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { number } from "../ui/format";

const SHOWN_CHARACTERS = 100_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours start with Escape
const COLOURS = /\x1b\[[\d;]*m/g;

export function Output({ text, following }: { text: string; following: boolean }) {
  const box = useRef<HTMLPreElement>(null);
  const atEnd = useRef(following);
  const [whole, setWhole] = useState(false);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  const scrolled = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    atEnd.current = scrollHeight - scrollTop - clientHeight < 20;
  };
  return (
    <>
      {!whole && text.length > SHOWN_CHARACTERS && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show the {number(text.length - SHOWN_CHARACTERS)} characters before these
        </button>
      )}
      <pre class="output" ref={box} onScroll={scrolled}>
        {(whole ? text : text.slice(-SHOWN_CHARACTERS)).replace(COLOURS, "").replace(/^\n+/, "")}
      </pre>
    </>
  );
}
