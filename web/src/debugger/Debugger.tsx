import { unless } from "../api/results";
import { isUnfinished, type Job } from "../api/types";
import { numberParam, param } from "../shell/router";
import { useLoad } from "../ui/load";
import { Pending, Waiting } from "../ui/states";
import { readRecording, readStop } from "./api";
import { Offer } from "./Offer";
import { Session } from "./Session";

/** The job's recording, if it has what the address asks for. */
async function matching(job: Job) {
  const [launch, program, core, step] = ["launch", "program", "core", "step"].map(numberParam);
  const summary = job.settings.record && (await readRecording(job.id).catch(unless(404)));
  if (!summary || (launch ?? summary.launch) !== summary.launch || (program ?? summary.program) !== summary.program)
    return null;
  return !step || (await readStop(job.id, { core, step }).catch(unless(422))) ? summary : null;
}

export function Debugger({ job }: { job: Job }) {
  const waits = isUnfinished(job);
  const loading = useLoad(
    async () => (waits ? null : matching(job)),
    [job.id, waits, param("launch"), param("program")],
  );
  if (waits)
    return <Waiting>{job.settings.record ? "Recording…" : "The debugger opens once the job has ended."}</Waiting>;
  if (loading.value === undefined) return <Pending of={loading} />;
  return loading.value ? <Session key={job.id} job={job} summary={loading.value} /> : <Offer job={job} />;
}
