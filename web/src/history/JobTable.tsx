import { useLayoutEffect } from "preact/hooks";
import { mayChange, mayDelete, mayRun } from "../api/roles";
import type { JobSummary } from "../api/types";
import { deleteJob, updateJob } from "../job/actions";
import { type Binding, useKeys } from "../shell/keys";
import { here, param, setParams } from "../shell/router";
import { Ago, NameField, StatusBadge, useCurrentInView } from "../ui/controls";
import { clamp, duration } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { Head } from "../ui/tables";

interface Props {
  jobs: JobSummary[];
  reload: () => void;
  onCompare: (job: JobSummary) => void;
  /** The id of the job whose name is being edited. */
  renaming: string;
  setRenaming: (id: string) => void;
}

export function JobTable({ jobs, reload, onCompare, renaming, setRenaming }: Props) {
  // The current row is in the address, so that Back returns to it.
  const cursor = param("at");
  const setCursor = (at: string) => setParams({ at });
  const table = useCurrentInView<HTMLTableElement>(cursor);
  useLayoutEffect(() => {
    table.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
  }, []);
  const place = jobs.findIndex(({ id }) => id === cursor);
  const move = (by: number) => {
    const id = jobs[clamp(place + by, 0, jobs.length - 1)]?.id ?? "";
    setCursor(id);
    table.current?.querySelector<HTMLElement>(`a[href$="/jobs/${id}"]`)?.focus();
  };
  const pin = (job: JobSummary) => updateJob(job, { pinned: !job.pinned }).then(reload);
  const remove = (job: JobSummary) => deleteJob(job).then(reload);
  const rename = async (job: JobSummary, name: string | null) => {
    if (name && !(await updateJob(job, { name }))) return; // what was typed stays, for another try
    setRenaming("");
    reload();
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
    ["c", "Tick it for comparing", onCurrent(onCompare)],
    ...(mayRun() ? changes : []),
  ]);
  const filter = (name: string, value: string, look = "muted") => (
    <a key={value} class={look} href={here({ [name]: value })} title={`Only the ${name} ${value}`}>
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
                onChange={() => onCompare(job)}
              />
            </td>
            <td class="tight">
              <StatusBadge status={job.status} />
            </td>
            <td class="breaks">
              {renaming === job.id ? (
                <NameField label="Job name" name={job.name} onDone={(name) => rename(job, name)} />
              ) : (
                <a class="job-name" href={`/jobs/${job.id}`} onClick={() => setCursor(job.id)}>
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
