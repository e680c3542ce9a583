import type { Job } from "../api/types";
import { numberParam } from "../shell/router";

/** The one in the address, else the first that failed, else the first. */
export const chosenCompilation = (job: Job, name = "compilation") =>
  numberParam(name) ??
  Math.max(
    0,
    job.compilations.findIndex(({ succeeded }) => !succeeded),
  );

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
