import { useState } from "preact/hooks";
import { session, share } from "../api/client";
import { mayChange, mayDelete } from "../api/roles";
import { isUnfinished, type Job } from "../api/types";
import { type Binding, useKeys } from "../shell/keys";
import { address, link, navigate, param } from "../shell/router";
import { Ago, NameField, StatusBadge } from "../ui/controls";
import { count, duration } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { useTitle } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import { selectLine, useMarks } from "../workbench/marks";
import { cancelJob, deleteJob, updateJob } from "./actions";
import { findingMarks } from "./Findings";
import { useLiveJob } from "./live";
import { ShareDialog } from "./ShareDialog";
import { TABS, type Tab } from "./tabs";
import { EXECUTORS } from "./wording";

interface Props {
  id: string;
  tabId?: string;
  onToggleSource: () => void;
}

export function JobPane({ id, tabId = "", onToggleSource }: Props) {
  const loading = useLiveJob(id);
  const job = loading.value;
  const tabs = TABS.filter((tab) => job && (tab.shown?.(job) ?? true));
  // Each tab is found as it was left, but for the source line and the compilation, which all of them share.
  const [left] = useState(new Map<string, Record<string, string>>());
  left.set(tabId, Object.fromEntries(address.value.searchParams));
  const href = (tab: Tab) =>
    link(`/jobs/${id}${tab.id && `/${tab.id}`}`, {
      ...left.get(tab.id),
      line: param("line"),
      compilation: param("compilation"),
    });
  useKeys("Job", [
    ...tabs.map((tab, place): Binding => [String(place + 1), tab.title, () => navigate(href(tab))]),
    ["Escape", "Clear the selected line", () => selectLine(null)],
  ]);
  useMarks(() => findingMarks(job?.findings ?? []), [job?.findings]);
  useTitle(job ? `${job.name} (${job.status})` : "Job");
  if (!job) return <Pending of={loading} />;
  const View = TABS.find((tab) => tab.id === tabId)?.View;
  return (
    <>
      <Header job={job} reload={loading.reload} />
      <div class="bar">
        <IconButton icon="sidebar" label="Show or hide the source (s)" onClick={onToggleSource} />
        <nav class="tabs" aria-label="Job">
          {tabs.map((tab) => (
            <a key={tab.id} href={href(tab)} aria-current={tab.id === tabId}>
              {tab.title}
            </a>
          ))}
        </nav>
      </div>
      {View ? <View job={job} /> : <Empty title="There is no such tab" />}
    </>
  );
}

function Header({ job, reload }: { job: Job; reload: () => void }) {
  const [renaming, setRenaming] = useState(false);
  const [sharing, setSharing] = useState(false);
  const rename = async (name: string | null) => {
    if (name && !(await updateJob(job, { name }))) return; // what was typed stays, for another try
    setRenaming(false);
    reload();
  };
  const ahead = job.status === "queued" && job.queue_position && `about ${count(job.queue_position, "job")} ahead`;
  const { executor } = job.settings;
  const { shards } = job;
  const facts = [
    ahead,
    shards && isUnfinished(job) && `${shards.done.toLocaleString("en")} of ${count(shards.tests, "test")}`,
    shards && count(shards.count, "shard"),
    job.target,
    executor && executor !== "simulator" && EXECUTORS[executor],
    duration(job),
    job.person,
    (session.value?.projects.length ?? 0) > 1 && job.project,
  ];
  const remove = async () => (await deleteJob(job)) && navigate("/history");
  return (
    <header class="bar job-header">
      <StatusBadge status={job.status} />
      {renaming ? <NameField label="Job name" name={job.name} onDone={rename} /> : <h1 title={job.name}>{job.name}</h1>}
      <span class="facts muted" title={facts.filter(Boolean).join(" · ")}>
        {facts.filter(Boolean).join(" · ")} · <Ago time={job.created_at} />
      </span>
      {job.parent && !share && (
        <a href={`/jobs/${job.parent}`} title="This job repeats that one, to examine it">
          Original job
        </a>
      )}
      <span class="spacer" />
      {!share && (
        <>
          {isUnfinished(job) && mayChange(job) && (
            <button type="button" onClick={() => cancelJob(job).then(reload)}>
              Cancel
            </button>
          )}
          <a class="button quiet" href={link("/history", { compare: job.id })}>
            Compare
          </a>
          <IconButton icon="link" label="Share" onClick={() => setSharing(true)} />
          {mayChange(job) && (
            <>
              <IconButton icon="edit" label="Rename" onClick={() => setRenaming(true)} />
              <IconButton
                icon="pin"
                label="Pin"
                pressed={job.pinned}
                onClick={() => updateJob(job, { pinned: !job.pinned }).then(reload)}
              />
            </>
          )}
          {mayDelete(job) && <IconButton icon="trash" label="Delete" onClick={remove} />}
        </>
      )}
      {sharing && <ShareDialog job={job} onClose={() => setSharing(false)} />}
    </header>
  );
}
