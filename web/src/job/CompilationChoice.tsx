import { isUnfinished, type Job } from "../api/types";
import { here, numberParam } from "../shell/router";
import { Empty, Waiting } from "../ui/states";
import { useConfigurations } from "./configurations";
import { progressOf } from "./wording";

/** The one in the address, else the first that failed the job, else that of the first launch that was no trial. */
export function chosenCompilation(job: Job, name = "compilation"): number {
  const failed = job.status === "failed" ? job.compilations.findIndex(({ succeeded }) => !succeeded) : -1;
  return numberParam(name) ?? (failed >= 0 ? failed : (job.launches.find(({ tuning }) => !tuning)?.compilation ?? 0));
}

export function NoCompilation({ job, compilation }: { job: Job; compilation: number }) {
  if (isUnfinished(job)) return <Waiting>{progressOf(job)} This appears when a kernel has been compiled.</Waiting>;
  if (job.compilations.length)
    return (
      <Empty title={`This job has no compilation ${compilation}`}>
        <a href={here({ compilation: null, pass: null })}>Show one that it has.</a>
      </Empty>
    );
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
  const configOf = useConfigurations(job);
  if (job.compilations.length < 2) return null;
  return (
    <select
      class="launch-choice"
      aria-label="Compilation"
      value={value}
      onChange={(event) => onChange(Number(event.currentTarget.value))}
    >
      {job.compilations.map(({ kernel, succeeded }, place) => (
        <option key={place} value={place}>
          {place}: {kernel} {configOf(place)} {!succeeded && "(failed)"}
        </option>
      ))}
    </select>
  );
}
