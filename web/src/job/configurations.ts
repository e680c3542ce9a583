// The autotuner's configurations, by which compilations and launches of one kernel are told apart.
import { readTunings } from "../api/results";
import { isUnfinished, type Job, type Launch } from "../api/types";
import { useLoad } from "../ui/load";

export const spellConfig = (config: Launch["config"]) =>
  Object.entries(config)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");

/** The table is written while the job runs, and read once it has ended. */
export function useTunings(job: Job) {
  const hasEnded = !isUnfinished(job);
  return useLoad(async () => (hasEnded ? (await readTunings(job.id)).tunings : []), [job.id, hasEnded]).value ?? [];
}

/** Gives the configuration of a launch, or of a compilation by its index. It is empty if nothing was tuned. */
export function useConfigurations(job: Job) {
  // A trial that was never launched is only in the table. Of trials that share a compilation, the last names it.
  const trials = useTunings(job).flatMap(({ trials }) => trials);
  const tried = [...job.launches.filter(({ tuning }) => tuning), ...trials, ...trials.filter(({ chosen }) => chosen)];
  const byCompilation = new Map(tried.map(({ compilation, config }) => [compilation, config]));
  const ofCompilation = (compilation: number) => spellConfig(byCompilation.get(compilation) ?? {});
  return (of: Launch | number) =>
    typeof of === "number" ? ofCompilation(of) : spellConfig(of.config) || ofCompilation(of.compilation);
}
