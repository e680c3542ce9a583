import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  count: number;
  /** Must give one element, with the attribute `data-row`. */
  row: (place: number) => ComponentChildren;
  /** A row that must exist at once, so that it can be scrolled to. */
  needed: number;
}

const CHUNK = 24;
const ESTIMATED_ROW_PIXELS = 28;

/**
 * Draws rows a chunk at a time as they come near its parent's view. Lines wrap, so heights are unknown until then;
 * the browser's scroll anchoring absorbs the difference.
 */
export function LazyRows({ count, row, needed }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const [drawn] = useState(() => new Set<number>());
  const [, redraw] = useState({});
  drawn.add(Math.floor(Math.max(0, needed - 8) / CHUNK)).add(Math.floor((needed + CHUNK - 8) / CHUNK));
  const chunks = Math.ceil(count / CHUNK);

  useLayoutEffect(() => {
    const approach = (entries: IntersectionObserverEntry[]) => {
      const known = drawn.size;
      for (const { isIntersecting, target } of entries) {
        if (isIntersecting) drawn.add(Number((target as HTMLElement).dataset.chunk));
      }
      if (drawn.size > known) redraw({});
    };
    const root = list.current?.parentElement;
    const observer = new IntersectionObserver(approach, { root, rootMargin: "300px" });
    for (const chunk of list.current?.children ?? []) observer.observe(chunk);
    return () => observer.disconnect();
  }, [chunks]);

  return (
    <div ref={list}>
      {Array.from({ length: chunks }, (_, chunk) => {
        const size = Math.min(CHUNK, count - chunk * CHUNK);
        return drawn.has(chunk) ? (
          <div key={chunk} data-chunk={chunk}>
            {Array.from({ length: size }, (_, offset) => row(chunk * CHUNK + offset))}
          </div>
        ) : (
          <div key={chunk} data-chunk={chunk} class="undrawn" style={{ height: `${size * ESTIMATED_ROW_PIXELS}px` }} />
        );
      })}
    </div>
  );
}
