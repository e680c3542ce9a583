// Settings as people type them.
import type { Settings } from "./draft";

/** Commas inside brackets belong to a nested pipeline or to a pass's options. */
export function splitPasses(text: string): string[] {
  const passes = [""];
  let depth = 0;
  for (const character of text) {
    depth += Number("({".includes(character)) - Number(")}".includes(character));
    if (character === "," && depth === 0) passes.push("");
    else passes[passes.length - 1] += character;
  }
  return passes.flatMap((pass) => pass.trim().split(/\s+(?=--)/)).filter(Boolean);
}

export const formatPairs = (pairs: Record<string, string> = {}) =>
  Object.entries(pairs)
    .map((pair) => pair.join("="))
    .join("\n");

export function parsePairs(text: string): Record<string, string> {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^\s*([^=]+?)\s*=(.*)$/.exec(line) ?? [];
      if (!name) throw new Error(`"${line}" is not NAME=VALUE.`);
      return [name, value?.trim() ?? ""];
    }),
  );
}

/** Without the fields that were left out. An argument that is null was given so. */
export const formatLaunch = (launch: NonNullable<Settings["launch"]>) =>
  JSON.stringify(launch, function (this: unknown, _, value) {
    return this === launch.args ? value : (value ?? undefined);
  });
