// Two jobs: their settings and results, their files, and their IR after each pass.
import { api, body } from "../api/client";
import { listArtifacts, readJob } from "../api/results";
import { isUnfinished, type Job } from "../api/types";
import { CompilationChoice, chosenCompilation } from "../job/CompilationChoice";
import { useKeys } from "../shell/keys";
import { link, navigate, numberParam, param, type Query, setParams } from "../shell/router";
import { Ago, StatusBadge, useCurrentInView } from "../ui/controls";
import { IconButton } from "../ui/Icon";
import { useLoad, useTitle } from "../ui/load";
import { Pending, Waiting } from "../ui/states";
import { FileDiff, type FilePair, PassDiff, passName, type Sides } from "./diffs";
import { Summary } from "./Summary";

async function finished(id: string): Promise<Job> {
  let job = await readJob(id);
  while (isUnfinished(job)) {
    job = await body(api.GET("/api/v1/jobs/{job_id}", { params: { path: { job_id: id }, query: { wait: 25 } } }));
  }
  return job;
}

export function Compare({ parts: [before = "", after = ""] }: { parts: (string | undefined)[] }) {
  useTitle("Compare");
  const jobs = useLoad(() => Promise.all([finished(before), finished(after)]), [before, after]);
  if (jobs.error) return <Pending of={jobs} />;
  if (!jobs.value) return <Waiting>The comparison appears when both jobs have ended.</Waiting>;
  const [old, now] = jobs.value;
  const sides = {
    before: { job: old, compilation: chosenCompilation(old, "before") },
    after: { job: now, compilation: chosenCompilation(now, "after") },
  };
  const side = (name: keyof Sides) => {
    const { job, compilation } = sides[name];
    return (
      <div class="side">
        <b class={name === "before" ? "minus" : "plus"}>{name === "before" ? "− Before" : "+ After"}</b>
        <a href={`/jobs/${job.id}`}>{job.name}</a>
        <StatusBadge status={job.status} />
        <span class="facts muted">
          {[job.target, job.compilations[compilation]?.toolchain, job.person].filter(Boolean).join(" · ")} ·{" "}
          <Ago time={job.created_at} />
        </span>
        <CompilationChoice
          job={job}
          value={compilation}
          onChange={(chosen) => setParams({ [name]: chosen, step: null })}
        />
      </div>
    );
  };
  const swap = () =>
    navigate(
      link(`/compare/${after}/${before}`, { before: param("after"), after: param("before"), work: param("work") }),
    );
  return (
    <div class="pane">
      <header class="bar">
        {side("before")}
        <IconButton icon="swap" label="Swap the sides" onClick={swap} />
        {side("after")}
      </header>
      <Differences key={`${before} ${after} ${sides.before.compilation} ${sides.after.compilation}`} sides={sides} />
    </div>
  );
}

/** Files are paired by name, and so are two entries that have no namesake. Only pairs that differ are listed. */
async function changedFiles({ before, after }: Sides): Promise<FilePair[]> {
  const hashes = async ({ id }: Job) => {
    const sources = (await listArtifacts(id)).filter(({ name }) => name.startsWith("source/"));
    return new Map(sources.map(({ name, sha256 }) => [name.slice("source/".length), sha256]));
  };
  const [old, now] = await Promise.all([hashes(before.job), hashes(after.job)]);
  const [oldEntry, newEntry] = [before.job.settings.entry ?? "", after.job.settings.entry ?? ""];
  const renamed = old.has(oldEntry) && now.has(newEntry) && !now.has(oldEntry) && !old.has(newEntry);
  const names = [...new Set([...now.keys(), ...old.keys()])].filter((name) => !(renamed && name === oldEntry));
  return names.flatMap((name) => {
    const oldName = renamed && name === newEntry ? oldEntry : name;
    if (old.get(oldName) === now.get(name)) return [];
    return { name, before: old.has(oldName) ? oldName : null, after: now.has(name) ? name : null };
  });
}

async function divergenceOf({ before, after }: Sides) {
  if (!before.job.compilations.length || !after.job.compilations.length) return null;
  const path = { job_id: after.job.id, compilation: after.compilation };
  const query = { against: before.job.id, against_compilation: before.compilation };
  return body(api.GET("/api/v1/jobs/{job_id}/compilations/{compilation}/divergence", { params: { path, query } }));
}

function Differences({ sides }: { sides: Sides }) {
  const loading = useLoad(() => Promise.all([changedFiles(sides), divergenceOf(sides)]), []);
  const [files, divergence] = loading.value ?? [[], null];
  // The steps before the first difference have nothing to show.
  const first = divergence?.first ?? divergence?.pairs.length ?? 0;
  const pairs = divergence?.pairs.slice(first) ?? [];
  const file = files.find(({ name }) => name === param("file"));
  const pair = pairs[(numberParam("step") ?? -1) - first];
  const stops: Query[] = [
    {},
    ...files.map(({ name }) => ({ file: name })),
    ...pairs.map((_, place) => ({ step: first + place })),
  ];
  const current = file ? 1 + files.indexOf(file) : pair ? 1 + files.length + pairs.indexOf(pair) : 0;
  const show = (place: number) => stops[place] && setParams({ file: null, step: null, lines: null, ...stops[place] });
  const list = useCurrentInView<HTMLElement>(current, loading.value);
  useKeys("Compare", [
    ["j", "Next file or pass", () => show(current + 1)],
    ["k", "Previous file or pass", () => show(current - 1)],
  ]);
  if (!loading.value) return <Pending of={loading} />;

  const entry = (place: number, name: string, note = "", look = "") => (
    <button
      type="button"
      key={place}
      class={note === "same" ? "muted" : ""}
      title={name}
      aria-current={place === current}
      onClick={() => show(place)}
    >
      <span class="name">{name}</span>
      {note && <small class={look}>{note}</small>}
    </button>
  );
  return (
    <div class="with-list">
      <aside>
        <nav class="list" aria-label="Differences" ref={list}>
          {entry(0, "Summary")}
          <h3>Source {!files.length && <span class="badge">same</span>}</h3>
          {files.map(({ name, before, after }, place) =>
            entry(1 + place, name, !before ? "added" : !after ? "removed" : "changed"),
          )}
          {divergence && (
            <h3>Passes {first > 0 && <span class="badge">{pairs.length ? `first ${first} same` : "same"}</span>}</h3>
          )}
          {pairs.map((each, step) => {
            const [place, name] = [1 + files.length + step, passName(each)];
            if (step === 0) return entry(place, name, "first", "badge warning");
            if (!each.before || !each.after)
              return entry(place, name, each.after ? "only +" : "only −", each.after ? "plus" : "minus");
            return entry(place, name, each.equal ? "same" : "");
          })}
        </nav>
      </aside>
      {file ? (
        <FileDiff sides={sides} file={file} />
      ) : pair ? (
        <PassDiff sides={sides} pair={pair} />
      ) : (
        <Summary sides={sides} divergence={divergence} />
      )}
    </div>
  );
}
