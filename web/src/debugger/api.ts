import { api, body } from "../api/client";
import type { paths } from "../api/schema";
import type { Job, Schemas } from "../api/types";

export type Summary = Schemas["RecordingSummary"];
export type Stop = Schemas["Stop"];

/** A job that ran on an NPU is recorded on the simulator. The reference interpreter has no instructions. */
export const isDebuggable = ({ settings, launches }: Job) =>
  settings.executor !== "reference" && (launches.length > 0 || !!settings.record);

const RECORDING = "/api/v1/jobs/{job_id}/recording";
type Query<Part extends "stop" | "tile" | "breakpoint"> =
  paths[`${typeof RECORDING}/${Part}`]["get"]["parameters"]["query"];
export type Move = NonNullable<NonNullable<Query<"stop">>["move"]>;

export const readRecording = (job_id: string) => body(api.GET(RECORDING, { params: { path: { job_id } } }));

export const readStop = (job_id: string, query: Query<"stop">) =>
  body(api.GET(`${RECORDING}/stop`, { params: { path: { job_id }, query } }));

export const readTile = (job_id: string, query: Query<"tile">) =>
  body(api.GET(`${RECORDING}/tile`, { params: { path: { job_id }, query } }));

export const checkBreakpoint = (job_id: string, query: Query<"breakpoint">) =>
  body(api.GET(`${RECORDING}/breakpoint`, { params: { path: { job_id }, query } }));
