// What the charts share.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp } from "./format";

/** Round values from `least` to `most`, at most `wanted` steps apart. */
export function ticks(least: number, most: number, wanted: number): number[] {
  const rough = (most - least) / Math.max(1, wanted);
  if (!(rough > 0)) return [least];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(least / step);
  const length = Math.floor(most / step) - first + 1;
  return Array.from({ length }, (_, place) => Number(((first + place) * step).toPrecision(12)));
}

/** An element's size in pixels, kept up to date. */
export function useSize<T extends Element>() {
  const ref = useRef<T>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current as T;
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}

type Part = { share: number; colour?: string; title?: string };

/** A bar of one or more parts, whose shares are of its whole length. */
export const Meter = ({ parts }: { parts: Part[] }) => (
  <span class="meter">
    {parts.map(({ share, colour, title }, place) => (
      <span key={place} title={title} style={{ width: `${100 * clamp(share || 0, 0, 1)}%`, background: colour }} />
    ))}
  </span>
);
