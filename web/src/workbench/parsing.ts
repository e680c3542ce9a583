// Settings as people type them.
import type { Settings } from "./draft";
import { parseExactly } from "./exact";

export const LAUNCH_FIELD = "Launch";
export const parseLaunch = (text: string): Settings => ({ launch: text.trim() ? parseExactly(text) : null });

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
  const pairs = new Map<string, string>();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, name, value = ""] = /^\s*([^=]+?)\s*=(.*)$/.exec(line) ?? [];
    if (!name) throw new Error(`"${line}" is not NAME=VALUE.`);
    if (pairs.has(name)) throw new Error(`${name} is given twice.`);
    pairs.set(name, value.trim());
  }
  return Object.fromEntries(pairs);
}

/** Without the fields that were left out. An argument that is null was given so. */
export const formatLaunch = (launch: NonNullable<Settings["launch"]>) =>
  JSON.stringify(launch, function (this: unknown, _, value) {
    return this === launch.args ? value : (value ?? undefined);
  });
