// What the signed-in person may do. The server decides; these only keep the app from offering what it would refuse.
import { session } from "./client";
import type { JobSummary, Schemas } from "./types";

export type Role = Schemas["Project"]["role"];

const roleIn = (project: string) => session.value?.projects.find(({ name }) => name === project)?.role ?? "viewer";

export const mayChange = (job: JobSummary) => roleIn(job.project) !== "viewer";
export const mayDelete = (job: JobSummary) =>
  roleIn(job.project) === "admin" || (mayChange(job) && job.person === session.value?.person);

export const writableProjects = () =>
  session.value?.projects.flatMap(({ name, role }) => (role === "viewer" ? [] : name)) ?? [];
export const mayRun = () => writableProjects().length > 0;

/** Where a new job goes. The job that it was copied from may be of a project that this person only reads. */
export function projectFor(wanted?: string | null) {
  const writable = writableProjects();
  return [wanted, session.value?.default_project].find((name) => name && writable.includes(name)) ?? writable[0];
}
