import type { JobSummary } from "../api/types";

export const number = (value: number) => value.toLocaleString("en-US");
export const count = (value: number, noun: string, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;
export const classes = (...names: unknown[]) => names.filter(Boolean).join(" ");
export const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value));

export function bytes(size: number): string {
  const power = clamp(Math.floor(Math.log2(size) / 10), 0, 3);
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export function seconds(value: number): string {
  if (value < 0.9995) return `${Math.round(value * 1000)} ms`;
  return value < 60 ? `${value.toFixed(1)} s` : `${Math.floor(value / 60)} min ${Math.floor(value % 60)} s`;
}

export const duration = ({ started_at, finished_at }: JobSummary) =>
  started_at && finished_at ? seconds((Date.parse(finished_at) - Date.parse(started_at)) / 1000) : "";

export function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : day(time);
}

export const significant = (value: number) =>
  value.toLocaleString("en-US", value < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
export const microseconds = (value: number) => `${significant(value)} µs`;
export const percent = (share: number) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const day = (time: string) => new Date(time).toLocaleDateString("en-CA");
export const largest = (values: number[], least = 0) => values.reduce((most, value) => Math.max(most, value), least);
