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

/** As a shell would need them. */
export const formatWords = (words: string[] = []) =>
  words.map((word) => (/^[^\s'"]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(" ");

export function parseWords(text: string): string[] {
  const word = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;
  if (text.replace(word, "").trim()) throw new Error("A quote is not closed.");
  return (text.match(word) ?? []).map((each) => each.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
}

export function parseShards(text: string): Settings {
  const word = text.trim();
  if (!/^(\d*|auto)$/.test(word)) throw new Error(`"${word}" is neither a number nor auto.`);
  return { shards: word === "auto" ? word : word ? Number(word) : null };
}

export const parseLines = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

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
