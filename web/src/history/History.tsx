import { useRef, useState } from "preact/hooks";
import { api, body } from "../api/client";
import { mayChange, mayDelete, mayRun } from "../api/roles";
import type { JobSummary, Status } from "../api/types";
import { deleteJob, updateJob } from "../job/actions";
import { type Binding, useKeys } from "../shell/keys";
import { here, navigate, param, setParams } from "../shell/router";
import { Ago, Check, NameField, StatusBadge, useCurrentInView } from "../ui/controls";
import { clamp, duration } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { useLoad, useRefresh, useSettled, useTitle } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import { Head } from "../ui/tables";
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

export function History() {
  useTitle("History");
  const given = FILTERS.map((name) => [name, param(name)?.trim()]).filter(([, value]) => value);
  const filters = useSettled(JSON.stringify(Object.fromEntries(given)), 120);
  const [wanted, setWanted] = useState(PAGE);
  const loading = useLoad(() => newest(JSON.parse(filters), wanted), [filters, wanted]);
  useRefresh(loading);
  const jobs = loading.latest?.jobs;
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
      {kernel && jobs?.length ? <Trend jobs={jobs} kernel={kernel} /> : null}
      {!jobs ? (
        <Pending of={loading} />
      ) : jobs.length ? (
        <div class="scrolls">
          <JobTable jobs={jobs} reload={loading.reload} />
          {loading.latest?.more && (
            <button type="button" class="more" onClick={() => setWanted(wanted * 2)}>
              Show older jobs
            </button>
          )}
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

function compare(job: JobSummary) {
  const first = param("compare");
  if (first && first !== job.id) navigate(`/compare/${encodeURIComponent(first)}/${job.id}`);
  else setParams({ compare: first ? null : job.id });
}

function JobTable({ jobs, reload }: { jobs: JobSummary[]; reload: () => void }) {
  const [cursor, setCursor] = useState("");
  const [renaming, setRenaming] = useState("");
  const table = useCurrentInView<HTMLTableElement>(cursor);
  const place = jobs.findIndex(({ id }) => id === cursor);
  const move = (by: number) => {
    const id = jobs[clamp(place + by, 0, jobs.length - 1)]?.id ?? "";
    setCursor(id);
    table.current?.querySelector<HTMLElement>(`a[href="/jobs/${id}"]`)?.focus();
  };
  const pin = (job: JobSummary) => updateJob(job, { pinned: !job.pinned }).then(reload);
  const remove = (job: JobSummary) => deleteJob(job).then(reload);
  const rename = (job: JobSummary, name: string | null) => {
    setRenaming("");
    if (name) updateJob(job, { name }).then(reload);
  };
  const onCurrent = (action: (job: JobSummary) => void, may?: (job: JobSummary) => boolean) => () =>
    jobs[place] && (may?.(jobs[place]) ?? true) && action(jobs[place]);
  const changes: Binding[] = [
    ["p", "Pin or unpin it", onCurrent(pin, mayChange)],
    ["r", "Rename it", onCurrent((job) => setRenaming(job.id), mayChange)],
    ["Delete", "Delete it", onCurrent(remove, mayDelete)],
  ];
  useKeys("History", [
    ["j", "Next job; Enter opens it", () => move(1)],
    ["k", "Previous job", () => move(-1)],
    ["c", "Tick it for comparing", onCurrent(compare)],
    ...(mayRun() ? changes : []),
  ]);
  const filter = (name: string, value: string, look = "muted") => (
    <a key={value} class={look} href={here({ [name]: value })} title={`Only this ${name}`}>
      {value}
    </a>
  );
  return (
    <table class="history" ref={table}>
      <Head titles={["", "Status", "Job", "Target", "Project", "Person", "Took", "Submitted", ""]} />
      <tbody>
        {jobs.map((job) => (
          <tr key={job.id} aria-current={job.id === cursor}>
            <td class="tight">
              <input
                type="checkbox"
                aria-label={`Compare ${job.name}`}
                title="Compare"
                checked={job.id === param("compare")}
                onChange={() => compare(job)}
              />
            </td>
            <td class="tight">
              <StatusBadge status={job.status} />
            </td>
            <td class="breaks">
              {renaming === job.id ? (
                <NameField label="Job name" name={job.name} onDone={(name) => rename(job, name)} />
              ) : (
                <a class="job-name" href={`/jobs/${job.id}`}>
                  {job.name}
                </a>
              )}
              {Object.entries(job.labels).map((pair) => filter("label", pair.join("="), "badge"))}
            </td>
            <td class="tight">{filter("target", job.target)}</td>
            <td class="tight">{filter("project", job.project)}</td>
            <td class="tight">{filter("person", job.person)}</td>
            <td class="tight muted">{duration(job)}</td>
            <td class="tight muted">
              <Ago time={job.created_at} />
            </td>
            <td class="tight figure actions">
              {mayChange(job) && <IconButton icon="edit" label="Rename" onClick={() => setRenaming(job.id)} />}
              {mayDelete(job) && <IconButton icon="trash" label="Delete" onClick={() => remove(job)} />}
              {mayChange(job) ? (
                <IconButton icon="pin" label="Pin" pressed={job.pinned} onClick={() => pin(job)} />
              ) : (
                job.pinned && <IconButton icon="pin" label="Pinned" pressed disabled onClick={() => {}} />
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
