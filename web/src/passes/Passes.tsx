import { useEffect } from "preact/hooks";
import { listPasses, searchPasses } from "../api/results";
import type { Job, Pass } from "../api/types";
import { CompilationChoice, chosenCompilation, NoCompilation } from "../job/CompilationChoice";
import { useKeys } from "../shell/keys";
import { numberParam, param, setParams } from "../shell/router";
import { Check } from "../ui/controls";
import { count } from "../ui/format";
import { useLoad, useSettled } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import { PassList, showPass } from "./PassList";
import { PassView, prefetch } from "./PassView";

export function Passes({ job }: { job: Job }) {
  const compilation = chosenCompilation(job);
  if (job.compilations[compilation]) return <Pipeline key={compilation} job={job} compilation={compilation} />;
  return <NoCompilation job={job} compilation={compilation} />;
}

/** The pass that ended a failed compilation. Else the input. */
const openingPass = (passes: Pass[], succeeded: boolean) =>
  succeeded ? 0 : ((passes.findLast((pass) => pass.failed) ?? passes.at(-1))?.index ?? 0);

function Pipeline({ job, compilation }: { job: Job; compilation: number }) {
  const loading = useLoad(() => listPasses(job.id, compilation), []);
  const passes = loading.value ?? [];
  const index = numberParam("pass") ?? openingPass(passes, job.compilations[compilation]?.succeeded ?? true);
  const current = passes[index];

  const [filter, all] = [(param("filter") ?? "").trim().toLowerCase(), param("all") !== null];
  const find = useSettled(param("find") ?? "");
  const search = useLoad(async () => (find ? searchPasses(job.id, compilation, find) : null), [find]);
  const counts = search.value ? new Map(search.value.map((each) => [each.index, each.count])) : undefined;
  const isListed = (pass: Pass) =>
    pass.name.toLowerCase().includes(filter) &&
    (counts ? counts.has(pass.index) : all || pass.changed || pass.failed || pass.stage === "final");
  const listed = passes.filter(isListed);

  const [previous, next] = [listed.findLast((pass) => pass.index < index), listed.find((pass) => pass.index > index)];
  const stageStarts = listed.filter((pass, place) => pass.stage !== listed[place - 1]?.stage);
  const focus = (name: string) => () => document.querySelector<HTMLInputElement>(`input[name=${name}]`)?.select();
  useKeys("Passes", [
    ["j", "Next pass", () => showPass(next)],
    ["k", "Previous pass", () => showPass(previous)],
    ["]", "Next stage", () => showPass(stageStarts.find((pass) => pass.index > index))],
    ["[", "Previous stage", () => showPass(stageStarts.findLast((pass) => pass.index < index))],
    ["/", "Find text in every pass", focus("find")],
    ["f", "Filter passes by name", focus("filter")],
    ["u", "Show or hide unchanged passes", () => setParams({ all: all ? null : 1 })],
  ]);
  const settled = useSettled(next, 60);
  useEffect(() => settled && prefetch(job, compilation, settled), [settled]);

  if (!loading.value) return <Pending of={loading} />;
  if (!passes.length)
    return <Empty title="No pass ran">The compiler could not read its input. The results say why.</Empty>;

  const field = (name: string, label: string, first: () => Promise<Pass | undefined>) => (
    <input
      type="search"
      name={name}
      aria-label={label}
      placeholder={label}
      maxLength={500}
      spellcheck={false}
      value={param(name) ?? ""}
      onInput={(event) => setParams({ [name]: event.currentTarget.value })}
      onKeyDown={({ key, currentTarget }) => {
        if (key !== "Enter") return;
        currentTarget.blur();
        first().then(showPass, () => {});
      }}
    />
  );
  const firstFound = async () => passes[(await searchPasses(job.id, compilation, param("find") ?? ""))[0]?.index ?? -1];
  return (
    <div class="with-list">
      <aside>
        <div class="list-controls">
          <CompilationChoice
            job={job}
            value={compilation}
            onChange={(chosen) => setParams({ compilation: chosen, pass: null, lines: null })}
          />
          {field("find", "Find an op or text in the IR", firstFound)}
          {field("filter", "Filter passes by name", async () => listed[0])}
        </div>
        {search.error && <p class="note problem">{search.error.message}</p>}
        {!listed.length && (
          <p class="note muted">{counts?.size === 0 ? "That text is in the IR of no pass." : "No pass matches."}</p>
        )}
        <PassList
          passes={passes.filter((pass) => isListed(pass) || (pass === current && !counts && !filter))}
          current={index}
          counts={counts}
          culprits={job.launches.flatMap((each) => (each.compilation === compilation ? (each.culprit ?? []) : []))}
        />
        <footer>
          <Check checked={all} onChange={(wanted) => setParams({ all: wanted ? 1 : null })}>
            Show {count(passes.filter((pass) => !pass.changed).length, "unchanged pass", "unchanged passes")}
          </Check>
        </footer>
      </aside>
      {current ? (
        <PassView job={job} compilation={compilation} pass={current} find={find} />
      ) : (
        <Empty title={`There is no pass ${index}`}>Choose one from the list.</Empty>
      )}
    </div>
  );
}
