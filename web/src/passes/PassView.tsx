import { BisectionNote } from "../accuracy/Bisection";
import { diffPass } from "../api/results";
import { mayRun } from "../api/roles";
import type { Job, Pass, PassDump } from "../api/types";
import { CodeView, type Side } from "../code/CodeView";
import { SourceLink } from "../job/Findings";
import { link, param } from "../shell/router";
import { count, largest } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { useLoad } from "../ui/load";
import { Pending } from "../ui/states";
import { copy } from "../ui/Toast";
import { startOf } from "../workbench/fromPass";
import { hasSelected, type LineMark, selectedLine, selectLine, useMarks } from "../workbench/marks";
import { Size, standsAlone } from "./PassList";
import { asCodeDiff, sourcesOf, ViewChoice, viewOf } from "./view";

function load(job: Job, compilation: number, pass: Pass, mask: boolean) {
  return diffPass(job.id, compilation, pass.index, standsAlone(pass) ? { against_index: pass.index } : { mask });
}

export function prefetch(job: Job, compilation: number, pass: Pass) {
  load(job, compilation, pass, viewOf("inline").masked);
}

/** How many lines of IR each source line has become. */
function irLineMarks(dump: PassDump): LineMark[] {
  const sizes = dump.sources.map(() => 0);
  for (const stack of dump.lines) for (const place of new Set(stack)) sizes[place] = (sizes[place] ?? 0) + 1;
  const most = largest(sizes, 1);
  return dump.sources.map((source, place) => {
    const size = sizes[place] ?? 0;
    return { ...source, figure: String(size), heat: size / most, hint: `${count(size, "line")} of IR after this pass` };
  });
}

interface Props {
  job: Job;
  compilation: number;
  pass: Pass;
  find: string;
}

export function PassView({ job, compilation, pass, find }: Props) {
  const { mode, masked } = viewOf("inline");
  const loading = useLoad(
    async () => ({ pass, masked, diff: await load(job, compilation, pass, masked) }),
    [pass.index, masked],
  );
  const shown = loading.latest;
  useMarks(() => (shown ? irLineMarks(shown.diff.after) : []), [shown]);
  if (!shown) return <Pending of={loading} />;

  const { diff } = shown;
  const selected = selectedLine();
  const isLit = (side: Side, line: number) => hasSelected(sourcesOf(diff[side], line));
  const litCount = selected ? diff.after.lines.filter((_, line) => isLit("after", line)).length : 0;
  const compared = !standsAlone(shown.pass);
  const renamed = diff.before.ir !== diff.after.ir;
  return (
    <div class="pane" aria-busy={!loading.value} data-pass={shown.pass.index}>
      <div class="bar wraps">
        <h2 class="mono" title={shown.pass.name}>
          {shown.pass.name}
        </h2>
        <Size pass={shown.pass} />
        <span class="spacer" />
        <ViewChoice usual="inline" />
      </div>
      {shown.pass.failed && <p class="banner error">This pass failed, and left the IR below. The results say why.</p>}
      <BisectionNote job={job} compilation={compilation} pass={shown.pass.index} />
      <CodeView
        key={`${shown.pass.index} ${mode} ${shown.masked}`}
        text={diff.after.ir}
        language="ir"
        diff={asCodeDiff(diff, mode, shown.masked)}
        find={find}
        isLit={isLit}
        litBy={param("line")}
        onPick={(side, line) => selectLine(sourcesOf(diff[side], line)[0] ?? null)}
      />
      <footer class="bar">
        <span class="facts">
          {count(diff.after.lines.length, "line")}
          {compared &&
            ` · ${diff.changes.length ? count(diff.changes.length, "change") : renamed ? "only names changed" : "unchanged"}`}
          {selected && (
            <>
              {" · "}
              {litCount || "none"} from <SourceLink at={selected} />
            </>
          )}
        </span>
        <span class="spacer" />
        {mayRun() && shown.pass.stage !== "llvm" && (
          <a
            href={link("/", { from: job.id, compilation, pass: startOf(shown.pass) })}
            title="Open this IR as a new job"
          >
            Start from here
          </a>
        )}
        <IconButton icon="copy" label="Copy the IR" onClick={() => copy(diff.after.ir, "the IR")} />
      </footer>
    </div>
  );
}
