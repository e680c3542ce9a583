import type { Job, Schemas } from "../api/types";
import { memoryOf } from "../job/wording";
import { here } from "../shell/router";
import { count } from "../ui/format";
import { Section } from "../ui/Section";
import { LongTable } from "../ui/tables";
import { passName, type Sides } from "./diffs";
import { Speed } from "./Speed";

type Facts = Record<string, unknown>;
type Divergence = Schemas["Divergence"];

const prefixed = (prefix: string, facts: Facts = {}) =>
  Object.fromEntries(Object.entries(facts).map(([name, value]) => [`${prefix}${name}`, value]));

/** The options are those that the compiler got, which include the flags of a Triton launch. */
function settingsOf(job: Job, compilation: number): Facts {
  const { options, env, labels, name: _, ...rest } = job.settings;
  const given = { ...options, ...job.compilations[compilation]?.options };
  return { ...rest, ...prefixed("--", given), ...prefixed("$", env), ...prefixed("label ", labels) };
}

function resultsOf(job: Job, place: number): Facts {
  const compilation = job.compilations[place];
  return {
    status: job.status,
    findings: job.findings.map(({ kind, message }) => `${kind}: ${message.split("\n")[0]}`).join("\n"),
    "on-chip memory": compilation && memoryOf(compilation),
    compilations: job.compilations.length,
    launches: job.launches.length,
    grids: [...new Set(job.launches.map(({ kernel, grid }) => `${kernel} ${grid.join(" × ")}`))].join("\n"),
    ...Object.fromEntries(job.tests.map(({ name, outcome }) => [name, outcome])),
    output: job.stdout.trimEnd(),
  };
}

const LONGEST_VALUE = 2000;
const spelled = (value: unknown) =>
  value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);

function Table({ sides, of }: { sides: Sides; of: (job: Job, compilation: number) => Facts }) {
  const [before, after] = [sides.before, sides.after].map(({ job, compilation }) => of(job, compilation)) as [
    Facts,
    Facts,
  ];
  const rows = Object.keys({ ...before, ...after }).map(
    (name) => [name, spelled(before[name]), spelled(after[name])] as const,
  );
  const differing = rows.filter(([, old, now]) => old !== now);
  if (!differing.length) return <p class="muted">The same in both.</p>;
  const cell = (text: string, look: string) => (
    <td class={look}>
      {text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text || <span class="muted">none</span>}
    </td>
  );
  return (
    <LongTable items={differing} look="differences mono" first={50}>
      {([name, old, now]) => (
        <tr key={name}>
          <td>{name}</td>
          {cell(old, "removed")}
          {cell(now, "added")}
        </tr>
      )}
    </LongTable>
  );
}

function Verdict({ divergence }: { divergence: Divergence | null }) {
  if (!divergence?.pairs.length) return <p>There are no passes to compare: a job compiled nothing.</p>;
  const { pairs, first, same_inputs } = divergence;
  const pair = pairs[first ?? -1];
  if (!pair) return <p>The IR is the same after every pass.</p>;
  return (
    <>
      <p>
        The IR first differs at{" "}
        <a class="mono" href={here({ step: first })}>
          {passName(pair)}
        </a>
        {first ? `, after ${count(first, "equal step")}.` : "."}
        {!(pair.before && pair.after) && ` Only the ${pair.after ? "+" : "−"} side ran it there.`}
        {pairs.at(-1)?.equal && " It ends up the same."}
      </p>
      {same_inputs && (
        <p class="banner warning">The input and the command lines were equal, so the compiler itself varied.</p>
      )}
    </>
  );
}

export const Summary = ({ sides, divergence }: { sides: Sides; divergence: Divergence | null }) => (
  <div class="page">
    <Section title="Passes">
      <Verdict divergence={divergence} />
    </Section>
    <Speed before={sides.before.job} after={sides.after.job} />
    <Section title="Settings">
      <Table sides={sides} of={settingsOf} />
    </Section>
    <Section title="Results">
      <Table sides={sides} of={resultsOf} />
    </Section>
  </div>
);
