import { mayChange } from "../api/roles";
import type { Job } from "../api/types";
import { startLinkedJob } from "../job/actions";
import { LinkedJobs } from "../job/linked";
import { link, navigate, numberParam } from "../shell/router";
import { Form, Labelled } from "../ui/forms";

/** Starts the linked job that records what the address asks for. */
export function Offer({ job }: { job: Job }) {
  const asked = job.settings.record;
  const [launch = asked?.launch ?? 0, program = asked?.program ?? 0, core, step] = [
    "launch",
    "program",
    "core",
    "step",
  ].map(numberParam);
  const start = async (field: (name: string) => string) => {
    const chosen = { launch: Number(field("launch")), program: Number(field("program")) };
    const instruction = chosen.launch === launch && chosen.program === program ? { core, step } : {};
    const record = { ...chosen, ...instruction };
    const linked = await startLinkedJob(job, { record });
    navigate(link(`/jobs/${linked.id}/debugger`, record));
  };
  const failed = asked && asked.launch === launch && asked.program === program && (asked.step ?? undefined) === step;
  const causes = failed ? job.findings.filter((each) => each.severity === "error" && !each.ignored && !each.step) : [];
  return (
    <div class="state offer">
      <h2>{step ? "Record the program of this finding" : "Record a program"}</h2>
      {causes.slice(0, 3).map(({ message }) => (
        <p key={message} class="problem">
          {message}
        </p>
      ))}
      <p>
        A linked job runs this one again and keeps every instruction of one program. You can then step through them,
        forwards and backwards, and read any tile.
      </p>
      {mayChange(job) ? (
        <Form action="Record" onSubmit={start}>
          <Labelled label="Launch">
            <input name="launch" type="number" required min={0} max={job.launches.length - 1} defaultValue={launch} />
          </Labelled>
          <Labelled label="Program">
            <input name="program" type="number" required min={0} defaultValue={program} />
          </Labelled>
        </Form>
      ) : (
        <p>A member of the job's project can start it.</p>
      )}
      {asked && !failed && <a href={link(`/jobs/${job.id}/debugger`)}>Open this job's own recording</a>}
      <LinkedJobs job={job} recordings />
    </div>
  );
}
