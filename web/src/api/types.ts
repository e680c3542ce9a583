// schema.d.ts is not kept in git: `npm run types` generates it from the service's OpenAPI document.
import type { Client, MethodResponse } from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export type Artifact = Schemas["Artifact"];
export type Change = Schemas["Change"];
export type Compilation = Job["compilations"][number];
export type Diff = Schemas["Diff"];
export type Executor = NonNullable<JobSettings["executor"]>;
export type Finding = Schemas["Finding"];
export type Job = MethodResponse<Client<paths>, "get", "/api/v1/jobs/{job_id}">;
export type JobSettings = Job["settings"];
export type JobSummary = Schemas["JobSummary"];
export type Launch = Job["launches"][number];
export type Option = Schemas["Option"];
export type Pass = Schemas["Pass"];
export type PassDump = Schemas["PassDump"];
export type SourceLine = Schemas["SourceLine"];
export type Status = Job["status"];

export const isUnfinished = (job: JobSummary) => job.status === "queued" || job.status === "running";
