import { isUnfinished, type Job } from "../api/types";
import { numberParam } from "../shell/router";
import { Empty, Waiting } from "../ui/states";
import { progressOf } from "./wording";

/** The one in the address, else the first that failed the job, else that of the first launch that was no trial. */
export function chosenCompilation(job: Job, name = "compilation"): number {
  const failed = job.status === "failed" ? job.compilations.findIndex(({ succeeded }) => !succeeded) : -1;
  return numberParam(name) ?? (failed >= 0 ? failed : (job.launches.find(({ tuning }) => !tuning)?.compilation ?? 0));
}

export function NoCompilation({ job, compilation }: { job: Job; compilation: number }) {
  if (isUnfinished(job)) return <Waiting>{progressOf(job)} This appears when a kernel has been compiled.</Waiting>;
  if (job.compilations.length) return <Empty title={`This job has no compilation ${compilation}`} />;
  return (
    <Empty title="Nothing was compiled">
      A Triton kernel is compiled when it is launched. The results may say why none was.
    </Empty>
  );
}

interface Props {
  job: Job;
  value: number;
  onChange: (compilation: number) => void;
}

export function CompilationChoice({ job, value, onChange }: Props) {
  if (job.compilations.length < 2) return null;
  return (
    <select aria-label="Compilation" value={value} onChange={(event) => onChange(Number(event.currentTarget.value))}>
      {job.compilations.map(({ kernel, succeeded }, place) => (
        <option key={place} value={place}>
          {place}: {kernel} {!succeeded && "(failed)"}
        </option>
      ))}
    </select>
  );
}
