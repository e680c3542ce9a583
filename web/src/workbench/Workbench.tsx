// The source on the left, and on the right the job that came of it.
import { computed, signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { mayRun } from "../api/roles";
import { JobPane } from "../job/JobPane";
import { goneJobs } from "../job/live";
import { TABS } from "../job/tabs";
import { useKeys } from "../shell/keys";
import { preference } from "../shell/preferences";
import { address, here, param } from "../shell/router";
import { useLoad, useTitle } from "../ui/load";
import { Split } from "../ui/Split";
import { Empty, Pending } from "../ui/states";
import type { Draft } from "./draft";
import { ExampleList } from "./ExampleMenu";
import { discard } from "./kept";
import { openDraft, originOf } from "./origins";
import { SourcePane } from "./SourcePane";
import { addFiles } from "./uploads";

const lastPlace = signal<{ href: string; job?: string | null }>({ href: "/" });
/** So that the top bar leads back to where one was, if that is still there. */
export const lastWorkbench = computed(() => {
  const { href, job } = lastPlace.value;
  return job && goneJobs.value.includes(job) ? "/" : href;
});

const sourceShare = preference("source-share", 50);
const narrowSourceShare = preference("narrow-source-share", 34);

export function Workbench({ parts: [jobId, tabId] }: { parts: (string | undefined)[] }) {
  const origin = originOf(jobId);
  const loading = useLoad(() => openDraft(origin), [origin.key]);
  const draft = loading.value ?? loading.latest;
  const [collapsed, setCollapsed] = useState(false);
  const [dropping, setDropping] = useState(false);
  useKeys("Layout", [["s", "Show or hide the source", () => setCollapsed(!collapsed)]]);
  useEffect(() => {
    lastPlace.value = loading.error ? { href: "/" } : { href: here({}), job: jobId ?? param("from") };
  }, [address.value, loading.error]);
  if (loading.error) return <Pending of={loading} />;

  const drag = (event: DragEvent) => {
    if (!mayRun() || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDropping(event.type === "dragover");
    if (event.type === "drop" && draft) addFiles(draft, [...event.dataTransfer.files]);
  };
  const revert = () => {
    discard(origin.key);
    loading.reload();
  };
  const wide = TABS.find(({ id }) => id === tabId)?.wide;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the upload button does the same
    <div class={dropping ? "workbench dropping" : "workbench"} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
      <Split share={wide ? narrowSourceShare : sourceShare} collapsed={collapsed}>
        {draft ? <SourcePane draft={draft} tab={tabId} onRevert={revert} /> : <Pending of={loading} />}
        {jobId ? (
          <JobPane key={jobId} id={jobId} tabId={tabId} onToggleSource={() => setCollapsed(!collapsed)} />
        ) : (
          <Welcome draft={draft} />
        )}
      </Split>
    </div>
  );
}

function Welcome({ draft }: { draft?: Draft }) {
  useTitle("Workbench");
  if (!mayRun())
    return (
      <Empty title="You may read jobs, but not run them">
        The <a href="/history">history</a> has those of your projects. To run kernels, ask a project's admin to make you
        a member.
      </Empty>
    );
  return (
    <div class="welcome">
      <h2>
        Press <kbd>Ctrl</kbd> <kbd>Enter</kbd> to run
      </h2>
      {param("from") ? (
        <p>
          This is the IR after{" "}
          <a href={here({ from: null }, `/jobs/${encodeURIComponent(param("from") ?? "")}/passes`)}>
            pass {param("pass")} of another job
          </a>
          . Change it, or the passes above it, and run it as a new job. With no passes listed, it is compiled to the
          end.
          {draft?.settings.value.launch
            ? " It then runs with that job's launch."
            : " To run, a kernel with scalars or pointers also needs a launch, under Options."}
        </p>
      ) : (
        <>
          <p>
            The Ascend compiler builds the kernel, and a simulated AI Core runs it. You get the output, faults on their
            source lines, and the IR after every pass. Drop your own files here, or start from an example.
          </p>
          <ExampleList />
        </>
      )}
    </div>
  );
}
