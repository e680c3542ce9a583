import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { hasStatus, jobUrl } from "../api/client";
import { forgetResults, readJob } from "../api/results";
import { isUnfinished, type Job } from "../api/types";
import { prefixed } from "../shell/prefix";
import { useLoad } from "../ui/load";

const LISTS = { finding: "findings", test: "tests", compilation: "compilations", launch: "launches" } as const;
const REDRAW_MILLISECONDS = 40;
const POLL_MILLISECONDS = 2000;

type Progress = Pick<Job, "status" | "stdout" | "shards" | (typeof LISTS)[keyof typeof LISTS]>;
const nothing = (): Progress => ({
  status: "queued",
  stdout: "",
  shards: null,
  findings: [],
  tests: [],
  compilations: [],
  launches: [],
});

/** Reports a job's results so far, from its events. Returns a function that stops it. */
function follow(id: string, report: (progress: Progress) => void, reread: () => void) {
  const events = new EventSource(prefixed(jobUrl(id, "events")));
  let progress = nothing();
  let timer: number | undefined;
  const on = (name: string, apply: (data: never) => void) =>
    events.addEventListener(name, (event) => {
      apply(JSON.parse(event.data) as never);
      timer ??= setTimeout(() => {
        timer = undefined;
        report(structuredClone(progress));
      }, REDRAW_MILLISECONDS);
    });
  for (const [name, list] of Object.entries(LISTS)) on(name, (item) => progress[list].push(item));
  on("stdout", ({ text }: { text: string }) => (progress.stdout += text));
  on("shards", (shards: Job["shards"]) => (progress.shards = shards));
  on("status", ({ status }: Pick<Job, "status">) => {
    if (status === "running") progress.status = status;
    else if (status === "queued") {
      if (progress.compilations.length) forgetResults();
      progress = nothing();
    } else {
      events.close();
      reread();
    }
  });
  // No event tells of the place in the queue, or of a stream that was refused for good.
  const poll = setInterval(
    () => (progress.status === "queued" || events.readyState !== events.OPEN) && reread(),
    POLL_MILLISECONDS,
  );
  return () => {
    events.close();
    clearTimeout(timer);
    clearInterval(poll);
  };
}

/** Those that were deleted, or that this reader may no longer see. */
export const goneJobs = signal<string[]>([]);

export function noteGone(id: string, isGone = true) {
  const others = goneJobs.peek().filter((each) => each !== id);
  goneJobs.value = isGone ? [...others, id] : others;
}

/** A job, kept up to date until it ends. */
export function useLiveJob(id: string) {
  const loading = useLoad(() => readJob(id), [id]);
  const [progress, setProgress] = useState<Progress | null>(null);
  // A server that restarts does not answer for a while, and the job outlives that.
  const [known, setKnown] = useState<Job | undefined>(undefined);
  if (loading.value && loading.value !== known) setKnown(loading.value);
  const isGone = [401, 403, 404].some((status) => hasStatus(loading.error, status));
  useEffect(() => noteGone(id, isGone), [id, isGone]);
  const stored = isGone ? undefined : (loading.value ?? known);
  const live = stored !== undefined && isUnfinished(stored);
  useEffect(() => (live ? follow(id, setProgress, loading.reload) : undefined), [id, live]);
  return { ...loading, value: stored && live ? { ...stored, ...progress } : stored };
}
