import { diffPass, diffSource } from "../api/results";
import type { Diff, Job, Schemas } from "../api/types";
import { CodeView, type Side } from "../code/CodeView";
import { isTensor } from "../code/content";
import { type Language, languageOf } from "../code/syntax";
import { asCodeDiff, ViewChoice, viewOf } from "../passes/view";
import { link } from "../shell/router";
import { count } from "../ui/format";
import { type Loading, useLoad } from "../ui/load";
import { Empty, Pending } from "../ui/states";

export type Sides = Record<Side, { job: Job; compilation: number }>;
export type FilePair = { name: string; before: string | null; after: string | null };
type PassPair = Schemas["PassPair"];
type Shown = { title: string; language: Language; diff: Diff; masked?: boolean };

/** Two columns of IR need room. */
const usualView = () => (innerWidth < 640 ? "inline" : "split");

export const passName = (pair: PassPair) => (pair.after ?? pair.before)?.name ?? "";

function DiffPane({ loading, sides }: { loading: Loading<Shown>; sides: [string, string] }) {
  const { mode } = viewOf(usualView());
  if (!loading.latest) return <Pending of={loading} />;
  const { title, language, diff, masked } = loading.latest;
  const same = diff.before.ir === diff.after.ir ? "The two are the same" : "Only the names of values differ";
  return (
    <div class="pane">
      <div class="bar wraps">
        <h2 class="mono">{title}</h2>
        <span class="spacer" />
        <ViewChoice usual={usualView()} ofIr={masked !== undefined} />
      </div>
      <CodeView key={diff} text={diff.after.ir} language={language} diff={asCodeDiff(diff, mode, masked ?? false)} />
      <footer class="bar">
        {diff.changes.length ? count(diff.changes.length, "change") : same}
        <span class="spacer" />
        <a href={sides[0]}>Open the − side</a>
        <a href={sides[1]}>Open the + side</a>
      </footer>
    </div>
  );
}

export function PassDiff({ sides: { before, after }, pair }: { sides: Sides; pair: PassPair }) {
  const query = {
    mask: viewOf(usualView()).masked,
    against: before.job.id,
    against_compilation: before.compilation,
    against_index: pair.before_index,
  };
  const loading = useLoad<Shown>(
    async () => ({
      title: passName(pair),
      language: "ir",
      masked: query.mask,
      diff: await diffPass(after.job.id, after.compilation, pair.after_index, query),
    }),
    [query, pair.after_index],
  );
  const page = ({ job, compilation }: Sides[Side], pass: number) =>
    link(`/jobs/${job.id}/passes`, { compilation, pass });
  return <DiffPane loading={loading} sides={[page(before, pair.before_index), page(after, pair.after_index)]} />;
}

export function FileDiff({ sides, file }: { sides: Sides; file: FilePair }) {
  const page = (side: Side) => link(`/jobs/${sides[side].job.id}/artifacts`, { file: `source/${file[side]}` });
  const comparable = file.before && file.after && !isTensor(file.name);
  const loading = useLoad<Shown | undefined>(async () => {
    if (!file.before || !file.after || !comparable) return;
    const diff = await diffSource(sides.after.job.id, file.after, sides.before.job.id, file.before);
    return { title: [...new Set([file.before, file.after])].join(" → "), language: languageOf(file.name), diff };
  }, [file]);
  if (comparable) return <DiffPane loading={loading as Loading<Shown>} sides={[page("before"), page("after")]} />;
  return (
    <Empty title={file.before && file.after ? "These tensors differ" : "Only one job has this file"}>
      {file.before && <a href={page("before")}>Open the − side</a>}{" "}
      {file.after && <a href={page("after")}>Open the + side</a>}
    </Empty>
  );
}
