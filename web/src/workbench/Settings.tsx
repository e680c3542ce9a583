import { useEffect, useState } from "preact/hooks";
import type { Option } from "../api/types";
import { isMlir } from "../code/syntax";
import { Check } from "../ui/controls";
import { useLoad } from "../ui/load";
import { Pending } from "../ui/states";
import type { Draft, Settings } from "./draft";
import { parseExactly } from "./exact";
import { readToolchain } from "./toolchain";

const sizeOf = (value?: object | null) => Object.keys(value ?? {}).length;

export function settingsInUse({
  options,
  env,
  ignore,
  launch,
  select,
  compile_only,
  no_cache,
  checks,
  profile,
  accuracy,
  bisect,
}: Settings) {
  const others = [
    sizeOf(env),
    sizeOf(ignore),
    launch,
    select,
    compile_only,
    no_cache,
    accuracy,
    bisect,
    checks === false,
    profile === false,
  ];
  return sizeOf(options) + others.filter(Boolean).length;
}

/** Commas inside brackets belong to a nested pipeline or to a pass's options. */
function splitPasses(text: string): string[] {
  const passes = [""];
  let depth = 0;
  for (const character of text) {
    depth += Number("({".includes(character)) - Number(")}".includes(character));
    if (character === "," && depth === 0) passes.push("");
    else passes[passes.length - 1] += character;
  }
  return passes.flatMap((pass) => pass.trim().split(/\s+(?=--)/)).filter(Boolean);
}

const formatPairs = (pairs: Record<string, string> = {}) =>
  Object.entries(pairs)
    .map((pair) => pair.join("="))
    .join("\n");

function parsePairs(text: string): Record<string, string> {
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
const formatLaunch = (launch: NonNullable<Settings["launch"]>) =>
  JSON.stringify(launch, function (this: unknown, _, value) {
    return this === launch.args ? value : (value ?? undefined);
  });

interface FieldProps {
  draft: Draft;
  label: string;
  text: string | null | undefined;
  hint: string;
  parse: (text: string) => Settings;
  rows?: number;
}

/** Keeps the text as typed, and the draft's settings as parsed. */
function Field({ draft, label, text, hint, parse, rows }: FieldProps) {
  const [typed, setTyped] = useState(text ?? "");
  const report = (problem: string) => {
    draft.problems.value = { ...draft.problems.value, [label]: problem };
  };
  useEffect(() => () => report(""), []);
  const onInput = (event: Event) => {
    const { value } = event.currentTarget as HTMLInputElement;
    setTyped(value);
    try {
      draft.set(parse(value));
      report("");
    } catch (error) {
      report(`${label}: ${(error as Error).message}`);
    }
  };
  const problem = draft.problems.value[label];
  const common = {
    value: typed,
    placeholder: hint,
    spellcheck: false,
    "aria-invalid": Boolean(problem),
    title: problem,
    onInput,
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: both branches are controls
    <label class="field">
      <span>{label}</span>
      {rows ? <textarea rows={rows} {...common} /> : <input {...common} />}
    </label>
  );
}

export function PassPipeline({ draft }: { draft: Draft }) {
  const { passes, entry } = draft.settings.value;
  if (!passes && !(entry ? isMlir(entry) : draft.names.some(isMlir))) return null;
  const parse = (text: string) => ({ passes: text.trim() ? splitPasses(text) : null });
  const hint = "Passes, or none for the whole pipeline";
  return (
    <div class="bar pipeline">
      <Field draft={draft} label="bishengir-opt" text={passes?.join(", ")} hint={hint} parse={parse} />
    </div>
  );
}

export function SettingsPanel({ draft }: { draft: Draft }) {
  const now = draft.settings.value;
  const field = (label: string, text: FieldProps["text"], hint: string, parse: FieldProps["parse"], rows?: number) => (
    <Field {...{ draft, label, text, hint, parse, rows }} />
  );
  const launch = now.launch && formatLaunch(now.launch);
  return (
    <div class="settings">
      <div class="checks">
        <Check checked={now.compile_only ?? false} onChange={(compile_only) => draft.set({ compile_only })}>
          Compile only
        </Check>
        <Check checked={now.no_cache ?? false} onChange={(no_cache) => draft.set({ no_cache })}>
          Skip the cache
        </Check>
        <Check
          checked={now.checks ?? true}
          onChange={(checks) => draft.set({ checks })}
          title="Races, uninitialised data and unpaired flags"
        >
          Deep checks
        </Check>
        <Check checked={now.profile ?? true} onChange={(profile) => draft.set({ profile })}>
          Estimate time
        </Check>
        <Check
          checked={now.accuracy ?? false}
          onChange={(accuracy) => draft.set({ accuracy })}
          title="Compare each output with the kernel's results in float64"
        >
          Check accuracy
        </Check>
        <Check
          checked={now.bisect ?? false}
          onChange={(bisect) => draft.set({ bisect })}
          title="Find the first pass after which the kernel computes something else"
        >
          Bisect the passes
        </Check>
      </div>
      <div class="fields">
        {field("Name", now.name, "The entry's name", (text) => ({ name: text.trim() || null }))}
        <ToolchainChoice draft={draft} />
        {field("Entry", now.entry, "The file or folder to run", (text) => ({ entry: text.trim() || null }))}
        {field("Tests", now.select, "A pytest -k expression", (text) => ({ select: text.trim() || null }))}
        {field("Ignore", now.ignore?.join(", "), "Kinds of finding", (text) => ({
          ignore: text.match(/[^\s,]+/g) ?? [],
        }))}
        {field("Labels", formatPairs(now.labels), "NAME=VALUE", (text) => ({ labels: parsePairs(text) }), 1)}
        {field("Environment", formatPairs(now.env), "NAME=VALUE", (text) => ({ env: parsePairs(text) }), 1)}
        {field(
          "Launch",
          launch,
          '{"grid": [4], "args": [{"shape": [64], "dtype": "float32"}, 64]}',
          (text) => ({ launch: text.trim() ? parseExactly(text) : null }),
          1,
        )}
      </div>
      <CompilerOptions draft={draft} />
    </div>
  );
}

function ToolchainChoice({ draft }: { draft: Draft }) {
  const toolchains = useLoad(readToolchain, []).value?.toolchains ?? [];
  const name = draft.settings.value.toolchain ?? toolchains.find((each) => each.default)?.name;
  const isOffered = toolchains.some((each) => each.name === name);
  if (!toolchains.length || (toolchains.length === 1 && isOffered)) return null;
  return (
    <label class="field">
      <span>Toolchain</span>
      <select value={name} onChange={(event) => draft.set({ toolchain: event.currentTarget.value })}>
        {!isOffered && <option>{name}</option>}
        {toolchains.map((each) => (
          <option key={each.name}>{each.name}</option>
        ))}
      </select>
    </label>
  );
}

function CompilerOptions({ draft }: { draft: Draft }) {
  const toolchain = useLoad(readToolchain, []);
  const [search, setSearch] = useState("");
  const given = draft.settings.value.options ?? {};
  const [setAtFirst] = useState(given);
  if (!toolchain.value) return <Pending of={toolchain} />;
  const set = (name: string, value: string) => {
    const { [name]: _, ...others } = given;
    draft.set({ options: value ? { ...given, [name]: value } : others });
  };
  const shown = toolchain.value.options
    .filter(({ name, help }) => `${name} ${help}`.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => Number(b.name in setAtFirst) - Number(a.name in setAtFirst));
  return (
    <>
      <input
        type="search"
        aria-label="Filter the compiler's options"
        placeholder="Filter the compiler's options"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      {shown.map((option) => (
        <OptionRow
          key={option.name}
          option={option}
          value={String(given[option.name] ?? "")}
          onChange={(value) => set(option.name, value)}
        />
      ))}
    </>
  );
}

function OptionRow({ option, value, onChange }: { option: Option; value: string; onChange: (value: string) => void }) {
  const choices = option.type === "bool" ? ["true", "false"] : option.choices;
  const common = {
    value,
    "aria-label": option.name,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  return (
    <div class={value ? "option set" : "option"}>
      <code>{option.name}</code>
      {choices ? (
        <select {...common}>
          <option value="">unset</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : (
        <input {...common} placeholder="unset" />
      )}
      <p>
        {option.help}
        {option.minimum != null && option.maximum != null && ` From ${option.minimum} to ${option.maximum}.`}
        {option.default != null && ` The tool's default is ${option.default}.`}
      </p>
    </div>
  );
}
