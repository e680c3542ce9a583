import { useRef, useState } from "preact/hooks";
import { api, body } from "../api/client";
import { readJob } from "../api/results";
import { mayRun } from "../api/roles";
import type { JobSummary, Status } from "../api/types";
import { useKeys } from "../shell/keys";
import { here, navigate, numberParam, param, setParams } from "../shell/router";
import { Check } from "../ui/controls";
import { IconButton } from "../ui/Icon";
import { useLoad, useRefresh, useSettled, useTitle } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import { attempt } from "../ui/Toast";
import { JobTable } from "./JobTable";
import { Trend } from "./Trend";

const PAGE = 50;
const LARGEST_PAGE = 500;
const STATUSES: Status[] = ["passed", "failed", "error", "running", "queued", "cancelled"];
const TEXT_FILTERS = { person: "Person", project: "Project", kernel: "Kernel", target: "Target", label: "Label=value" };
const FILTERS = ["text", "status", "pinned", ...Object.keys(TEXT_FILTERS)];

async function newest(filters: Record<string, string>, wanted: number) {
  const jobs: JobSummary[] = [];
  let cursor: number | null = null;
  do {
    const query: object = { ...filters, cursor, limit: Math.min(LARGEST_PAGE, wanted - jobs.length) };
    const page = await body(api.GET("/api/v1/jobs", { params: { query } }));
    jobs.push(...page.jobs);
    cursor = page.next_cursor;
  } while (cursor !== null && jobs.length < wanted);
  return { jobs, more: cursor !== null };
}

/** Whichever is ticked first, the older job is the one before. */
async function compare(job: JobSummary) {
  const ticked = param("compare");
  if (!ticked || ticked === job.id) return setParams({ compare: ticked ? null : job.id });
  const pair = [await readJob(ticked), job].sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  setParams({ at: job.id });
  navigate(`/compare/${pair.map(({ id }) => id).join("/")}`);
}

export function History() {
  useTitle("History");
  const given = FILTERS.map((name) => [name, param(name)?.trim()]).filter(([, value]) => value);
  const filters = useSettled(JSON.stringify(Object.fromEntries(given)), 120);
  const wanted = () => numberParam("jobs") || PAGE;
  const loading = useLoad(() => newest(JSON.parse(filters), wanted()), [filters]);
  const jobs = loading.latest?.jobs;
  const [renaming, setRenaming] = useState("");
  // New jobs could push the row that is being renamed off the list.
  useRefresh(loading, !jobs?.some(({ id }) => id === renaming));
  const showOlder = () => {
    setParams({ jobs: wanted() * 2 });
    loading.reload();
  };
  const older = loading.latest?.more && (
    <button type="button" class="more" onClick={showOlder}>
      Show older jobs
    </button>
  );
  const { kernel } = JSON.parse(filters);
  const search = useRef<HTMLInputElement>(null);
  useKeys("Search", [["/", "Search the history", () => search.current?.select()]]);

  const bound = (name: string, label: string) => ({
    "aria-label": label,
    placeholder: label,
    value: param(name) ?? "",
    onInput: (event: Event) => setParams({ [name]: (event.currentTarget as HTMLInputElement).value }),
  });
  return (
    <div class="pane">
      <div class="bar wraps filters">
        <input type="search" class="text" ref={search} {...bound("text", "Search names, kernels, labels and ids")} />
        <select {...bound("status", "Status")}>
          <option value="">Any status</option>
          {STATUSES.map((status) => (
            <option key={status}>{status}</option>
          ))}
        </select>
        {Object.entries(TEXT_FILTERS).map(([name, label]) => (
          <input key={name} type="search" {...bound(name, label)} />
        ))}
        <Check checked={param("pinned") !== null} onChange={(pinned) => setParams({ pinned: pinned ? "true" : null })}>
          Pinned
        </Check>
      </div>
      {param("compare") && (
        <div class="banner">
          <p>
            Tick a second job to compare it with {jobs?.find(({ id }) => id === param("compare"))?.name ?? "the first"}.
          </p>
          <IconButton icon="close" label="Stop comparing" onClick={() => setParams({ compare: null })} />
        </div>
      )}
      {jobs && loading.error && (
        <p class="banner warning" role="alert">
          This list may be out of date. {loading.error.message}
        </p>
      )}
      {kernel && jobs?.length ? <Trend jobs={jobs} kernel={kernel} older={older} /> : null}
      {!jobs ? (
        <Pending of={loading} />
      ) : jobs.length ? (
        <div class="scrolls">
          <JobTable
            jobs={jobs}
            reload={loading.reload}
            onCompare={(job) => attempt(() => compare(job))}
            renaming={renaming}
            setRenaming={setRenaming}
          />
          {older}
        </div>
      ) : given.length ? (
        <Empty title="No job matches">
          Person, project, kernel and target must match in full.{" "}
          <a href={here(Object.fromEntries(FILTERS.map((name) => [name, null])))}>Clear the filters</a>
        </Empty>
      ) : !mayRun() ? (
        <Empty title="No jobs yet">
          The jobs of your <a href="/settings/projects">projects</a> appear here.
        </Empty>
      ) : (
        <Empty title="No jobs yet">
          <a href="/">Run an example</a>, or send a file with <code>npubolt run kernel.py</code>. It appears here at
          once.
        </Empty>
      )}
    </div>
  );
}
