// What can be done to a job, from its page and from the history.
import { api } from "../api/client";
import type { JobSummary, Schemas } from "../api/types";
import { attempt } from "../ui/Toast";

const at = (job: JobSummary) => ({ params: { path: { job_id: job.id } } });

export const updateJob = (job: JobSummary, body: Schemas["JobUpdate"]) =>
  attempt(() => api.PATCH("/api/v1/jobs/{job_id}", { ...at(job), body }));

export const cancelJob = (job: JobSummary) => attempt(() => api.POST("/api/v1/jobs/{job_id}/cancel", at(job)));

/** Asks first. Resolves to something true if the job is gone. */
export const deleteJob = async (job: JobSummary) =>
  confirm(`Delete ${job.name}, with its passes and artifacts? This cannot be undone.`) &&
  (await attempt(() => api.DELETE("/api/v1/jobs/{job_id}", at(job))));
