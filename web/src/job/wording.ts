// How the facts of a job are put, wherever they appear.
import type { Compilation, Executor, Job, Launch } from "../api/types";
import { bytes, count, microseconds } from "../ui/format";

export const EXECUTORS: Record<Executor, string> = {
  simulator: "simulator",
  reference: "reference interpreter",
  npu: "NPU",
};

export function progressOf(job: Job): string {
  if (job.status === "running") return "Running…";
  return job.queue_position ? `Queued behind about ${count(job.queue_position, "job")}…` : "Waiting for a worker…";
}

export const estimateOf = ({ estimated_us }: Launch) => (estimated_us == null ? "" : microseconds(estimated_us));

export const memoryOf = ({ memory }: Compilation) =>
  Object.entries(memory)
    .map(([space, size]) => `${space} ${bytes(size)}`)
    .join(" · ");
