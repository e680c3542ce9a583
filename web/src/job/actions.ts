// What can be done to a job, from its page and from the history.
import { api, body } from "../api/client";
import type { JobSummary, Schemas } from "../api/types";
import { attempt } from "../ui/Toast";

const at = (job: JobSummary) => ({ params: { path: { job_id: job.id } } });

export const updateJob = (job: JobSummary, update: Schemas["JobUpdate"]) =>
  attempt(() => api.PATCH("/api/v1/jobs/{job_id}", { ...at(job), body: update }));

export const cancelJob = (job: JobSummary) => attempt(() => api.POST("/api/v1/jobs/{job_id}/cancel", at(job)));

/** Asks first. Resolves to something true if the job is gone. */
export const deleteJob = async (job: JobSummary) =>
  confirm(`Delete ${job.name}, with its passes and artifacts? This cannot be undone.`) &&
  (await attempt(() => api.DELETE("/api/v1/jobs/{job_id}", at(job))));

export type Inquiry = Partial<Schemas["Inquiry"]>;

/** A linked job repeats this one on the same compilations, to examine it. */
export const startLinkedJob = (job: JobSummary, inquiry: Inquiry) =>
  body(api.POST("/api/v1/jobs/{job_id}/inquiries", { ...at(job), body: inquiry as Schemas["Inquiry"] }));
