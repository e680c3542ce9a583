import type { Job, Launch } from "../api/types";

/** Launches of two jobs are comparable if this is equal. */
export const workOf = ({ kernel, test, tensors }: Launch) => `${kernel}(${tensors})${test ? ` in ${test}` : ""}`;

/** For a menu, which may be narrow: what tells trials apart comes first. */
export const titleOf = (launch: Launch, config: string) =>
  [launch.tuning && "trial", config && `[${config}]`, workOf(launch)].filter(Boolean).join(" ");

/** For each piece of work, its first launch that has an estimate. The autotuner's trials are left out. */
export function launchesByWork(job: Job) {
  const found = new Map<string, { launch: Launch; place: number; microseconds: number }>();
  job.launches.forEach((launch, place) => {
    if (launch.tuning || launch.estimated_us == null || found.has(workOf(launch))) return;
    found.set(workOf(launch), { launch, place, microseconds: launch.estimated_us });
  });
  return found;
}

export function changeOf(before: number, after: number) {
  const rise = after / before - 1;
  if (!Number.isFinite(rise) || Math.abs(rise) < 0.0005) return { text: before === after || before ? "same" : "new" };
  return { text: `${rise > 0 ? "+" : "−"}${Math.abs(100 * rise).toFixed(1)}%`, look: rise > 0 ? "minus" : "plus" };
}
