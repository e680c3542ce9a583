// Numbers that are not finite arrive as the strings "NaN", "Infinity" and "-Infinity", whatever their type says.
import type { Accuracy } from "./api";

export function figure(given: number, digits = 3): string {
  const value = Number(given);
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "∞");
  const rounded = Number(value.toPrecision(digits));
  const isPlain = !rounded || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 10 ** (digits + 3));
  return isPlain ? String(rounded) : rounded.toExponential();
}

/** Enough digits to tell any two float32 apart, and all of an integer's. */
export const exact = (value: number) => (Number.isSafeInteger(value) ? String(value) : figure(value, 9));

export const VERDICTS = {
  "within-rounding": { text: "within rounding", tone: "agrees" },
  "lost-to-precision": { text: "lost to precision", tone: "warning" },
  wrong: { text: "wrong", tone: "error" },
};

export const VerdictBadge = ({ verdict }: { verdict: Accuracy["verdict"] }) => (
  <span class={`badge ${VERDICTS[verdict].tone}`}>{VERDICTS[verdict].text}</span>
);
