import { useEffect, useState } from "preact/hooks";
import { useKeys } from "../shell/keys";
import { param, setParams } from "../shell/router";
import { clamp } from "../ui/format";
import { useSettled } from "../ui/load";
import type { Range } from "./lanes";

const FEWEST_CYCLES = 20;

/** The cycles in view, within `total`. At first those that the address names, else the first `sampled`. */
export function useZoom(sampled: number, total: number) {
  const fit = (from: number, length: number): Range => {
    const kept = clamp(length, FEWEST_CYCLES, total);
    const start = clamp(from, 0, total - kept);
    return [start, start + kept];
  };
  const [range, setRange] = useState<Range>(() => {
    const [, from, to] = /^(\d{1,15})-(\d{1,15})$/.exec(param("cycles") ?? "") ?? [];
    return from ? fit(Number(from), Number(to) - Number(from)) : fit(0, sampled);
  });
  // Changing the address redraws the whole page, which is too much for every frame.
  const settled = useSettled(range[0] === 0 && range[1] === sampled ? null : range.map(Math.round).join("-"));
  useEffect(() => setParams({ cycles: settled }), [settled]);

  /** `at` stays in place. It and `by` are shares of the width. */
  const zoom = (factor: number, at = 0.5) =>
    setRange(([from, to]) => {
      const [start, end] = fit(0, (to - from) / factor);
      return fit(from + at * (to - from - (end - start)), end - start);
    });
  const pan = (by: number) => setRange(([from, to]) => fit(from + by * (to - from), to - from));
  const reset = () => setRange(fit(0, sampled));
  useKeys("Timeline", [
    ["=", "Zoom in", () => zoom(2)],
    ["-", "Zoom out", () => zoom(0.5)],
    ["0", "Show the whole sample", reset],
    ["ArrowLeft", "Earlier", () => pan(-0.2)],
    ["ArrowRight", "Later", () => pan(0.2)],
  ]);
  return { range, zoom, pan, reset };
}
