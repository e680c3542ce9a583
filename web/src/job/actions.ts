// What can be done to a job, from its page and from the history.
import { api, body } from "../api/client";
import type { JobSummary, Schemas } from "../api/types";
import { attempt } from "../ui/Toast";
import { discard } from "../workbench/kept";
import { noteGone } from "./live";

const at = (job: JobSummary) => ({ params: { path: { job_id: job.id } } });

export const updateJob = (job: JobSummary, update: Schemas["JobUpdate"]) =>
  attempt(() => api.PATCH("/api/v1/jobs/{job_id}", { ...at(job), body: update }));

export const cancelJob = (job: JobSummary) => attempt(() => api.POST("/api/v1/jobs/{job_id}/cancel", at(job)));

/** Asks first. Resolves to whether the job is gone. */
export async function deleteJob(job: JobSummary) {
  if (!confirm(`Delete ${job.name}, with its passes and artifacts? This cannot be undone.`)) return false;
  if (!(await attempt(() => api.DELETE("/api/v1/jobs/{job_id}", at(job))))) return false;
  noteGone(job.id);
  discard(job.id);
  return true;
}

export type Inquiry = Partial<Schemas["Inquiry"]>;

/** A linked job repeats this one on the same compilations, to examine it. */
export const startLinkedJob = (job: JobSummary, inquiry: Inquiry) =>
  body(api.POST("/api/v1/jobs/{job_id}/inquiries", { ...at(job), body: inquiry as Schemas["Inquiry"] }));
