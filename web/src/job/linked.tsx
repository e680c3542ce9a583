// The jobs that repeat one another to examine it: accuracy checks, bisections and recordings.
import { api, body, share } from "../api/client";
import { readJob, unless } from "../api/results";
import { isUnfinished, type Job } from "../api/types";
import { link } from "../shell/router";
import { Ago } from "../ui/controls";
import { useLoad } from "../ui/load";
import { Section } from "../ui/Section";

const MOST = 30;

/** The job that the others repeat, as far back as they still exist. */
async function original(job: Job): Promise<Job> {
  const parent = job.parent && (await readJob(job.parent).catch(unless(404)));
  return parent ? original(parent) : job;
}

/** Newest first. A linked job can itself be repeated, so they form a tree. */
async function relatives(job: Job): Promise<Job[]> {
  const found = [await original(job)];
  for (const { id: parent } of found) {
    if (found.length > MOST) break;
    const { jobs } = await body(api.GET("/api/v1/jobs", { params: { query: { parent, limit: MOST } } }));
    found.push(...(await Promise.all(jobs.map(({ id }) => readJob(id)))));
  }
  return found.filter(({ id }) => id !== job.id).sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
}

interface Props {
  job: Job;
  /** Whether to list only recordings. */
  recordings?: boolean;
}

export function LinkedJobs({ job, recordings }: Props) {
  const mayList = !share && !isUnfinished(job);
  const loading = useLoad(async () => (mayList ? relatives(job) : []), [job.id, mayList]);
  const rows = (loading.value ?? []).flatMap((each) => {
    const { record, accuracy, bisect, only_launch } = each.settings;
    const scope = only_launch == null ? "every launch" : `launch ${only_launch}`;
    const questions = [accuracy && "Accuracy", bisect && "Bisection"].filter(Boolean).join(", ");
    const answers = [
      record && { tab: "debugger", title: `Recording of launch ${record.launch}, program ${record.program}` },
      questions && !recordings && { tab: "accuracy", title: `${questions} of ${scope}` },
    ];
    return answers.map(
      (answer) =>
        answer && (
          <p key={`${each.id} ${answer.tab}`}>
            <a href={link(`/jobs/${each.id}/${answer.tab}`, answer.tab === "debugger" ? (record ?? {}) : {})}>
              {answer.title}
            </a>{" "}
            <span class="muted">
              {!["passed", "failed"].includes(each.status) && `${each.status} · `}
              {each.person} · <Ago time={each.created_at} />
            </span>
          </p>
        ),
    );
  });
  return rows.some(Boolean) ? <Section title={recordings ? "Recordings" : "Linked jobs"}>{rows}</Section> : null;
}
