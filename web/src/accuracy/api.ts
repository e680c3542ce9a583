import { api, body } from "../api/client";
import { mayChange } from "../api/roles";
import { isUnfinished, type Job } from "../api/types";
import { type Inquiry, startLinkedJob } from "../job/actions";
import { link, navigate } from "../shell/router";

export type Accuracy = Awaited<ReturnType<typeof readAccuracy>>;
export type Bisection = Awaited<ReturnType<typeof readBisection>>;
export type Output = Accuracy["outputs"][number];
export type Errors = Output["own_precision"];
export type Element = Errors["worst"][number];

const LAUNCH = "/api/v1/jobs/{job_id}/launches/{launch}";

export const readAccuracy = (job_id: string, launch: number) =>
  body(api.GET(`${LAUNCH}/accuracy`, { params: { path: { job_id, launch } } }));

export const readBisection = (job_id: string, launch: number) =>
  body(api.GET(`${LAUNCH}/bisection`, { params: { path: { job_id, launch } } }));

export const accuracyLink = (job: string, launch?: number | null) => link(`/jobs/${job}/accuracy`, { launch });

/** A job of `passes` launches its kernel only when it is asked. */
export const hasResults = (job: Job) => job.launches.length > 0 || (!!job.settings.passes && job.status === "passed");

export const mayInquire = (job: Job) => mayChange(job) && !isUnfinished(job) && hasResults(job);

/** Starts a linked job, and opens it. */
export async function inquire(job: Job, inquiry: Inquiry) {
  const linked = await startLinkedJob(job, inquiry);
  navigate(accuracyLink(linked.id, inquiry.only_launch));
}
