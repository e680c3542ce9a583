// The settings of a draft that have no place in the bar above it.
import { Check } from "../ui/controls";
import { useLoad } from "../ui/load";
import { CompilerOptions } from "./CompilerOptions";
import { ExecutorChoice } from "./choices";
import type { Draft } from "./draft";
import { Field, type FieldProps } from "./Field";
import { readOffers, targetOf } from "./offers";
import {
  formatLaunch,
  formatPairs,
  formatWords,
  LAUNCH_FIELD,
  parseLaunch,
  parseLines,
  parsePairs,
  parseShards,
  parseWords,
} from "./parsing";

const SWITCHES = [
  { name: "compile_only", usual: false, label: "Compile only" },
  { name: "no_cache", usual: false, label: "Skip the cache" },
  { name: "checks", usual: true, label: "Deep checks", hint: "Races, uninitialised data and unpaired flags" },
  { name: "profile", usual: true, label: "Estimate time" },
  {
    name: "accuracy",
    usual: false,
    label: "Check accuracy",
    hint: "Compare each output with the kernel's results in float64",
  },
  {
    name: "bisect",
    usual: false,
    label: "Bisect the passes",
    hint: "Find the first pass after which the kernel computes something else",
  },
] as const;

const LAUNCH_HINT = '{"grid": [4], "args": [{"shape": [64], "dtype": "float32"}, 64]}';

const sizeOf = (value?: object | null) => Object.keys(value ?? {}).length;

/** How many options make this run differ from a plain one, so that none does so unseen. */
export function OptionsInUse({ draft }: { draft: Draft }) {
  const offers = useLoad(readOffers, []).value;
  const settings = draft.settings.value;
  const { options, env, ignore, launch, select, args, requirements, shards, executor, target } = settings;
  const others = [
    ...[sizeOf(env), sizeOf(ignore), launch, select, sizeOf(args), sizeOf(requirements), shards],
    ...SWITCHES.map(({ name, usual }) => settings[name] === !usual),
    offers && executor && executor !== targetOf(offers.targets, target)?.executor,
  ];
  const used = sizeOf(options) + others.filter(Boolean).length;
  const [unreadable] = Object.values(draft.unreadable.value);
  if (unreadable)
    return (
      <span class="problem" title={unreadable.problem}>
        !
      </span>
    );
  return used > 0 && <span class="badge">{used}</span>;
}

export function Options({ draft }: { draft: Draft }) {
  const now = draft.settings.value;
  const field = (label: string, text: FieldProps["text"], hint: string, parse: FieldProps["parse"], rows?: number) => (
    <Field {...{ draft, label, text, hint, parse, rows }} />
  );
  const launch = now.launch && formatLaunch(now.launch);
  return (
    <div class="options">
      <div class="checks">
        {SWITCHES.map((each) => (
          <Check
            key={each.name}
            checked={now[each.name] ?? each.usual}
            onChange={(checked) => draft.set({ [each.name]: checked })}
            title={"hint" in each ? each.hint : undefined}
          >
            {each.label}
          </Check>
        ))}
      </div>
      <div class="fields">
        <ExecutorChoice draft={draft} />
        {field("Name", now.name, "The entry's name", (text) => ({ name: text.trim() || null }))}
        {field("Entry", now.entry, "The file or folder to run", (text) => ({ entry: text.trim() || null }))}
        {field("Tests", now.select, "A pytest -k expression", (text) => ({ select: text.trim() || null }))}
        {field("Arguments", formatWords(now.args), "For pytest or the script", (text) => ({ args: parseWords(text) }))}
        {field("Shards", now.shards?.toString(), "A number, or auto", parseShards)}
        {field(
          "Packages",
          now.requirements?.join("\n"),
          "One on each line",
          (text) => ({ requirements: parseLines(text) }),
          1,
        )}
        {field("Ignore", now.ignore?.join(", "), "Kinds of finding", (text) => ({
          ignore: text.match(/[^\s,]+/g) ?? [],
        }))}
        {field("Labels", formatPairs(now.labels), "NAME=VALUE", (text) => ({ labels: parsePairs(text) }), 1)}
        {field("Environment", formatPairs(now.env), "NAME=VALUE", (text) => ({ env: parsePairs(text) }), 1)}
        {field(LAUNCH_FIELD, launch, LAUNCH_HINT, parseLaunch, 1)}
      </div>
      <CompilerOptions draft={draft} />
    </div>
  );
}
