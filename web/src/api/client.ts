import { signal } from "@preact/signals";
import createClient from "openapi-fetch";
import { PREFIX, prefixed } from "../shell/prefix";
import type { paths } from "./schema";
import type { Schemas } from "./types";

/** Undefined until the server has said, and null when signed out. */
export const session = signal<Schemas["Session"] | null | undefined>(undefined);

/** The secret of the share link that opened this page. Its guest may read that one job, and nothing else. */
export const share = new URLSearchParams(location.search).get("share");

class ApiError extends Error {
  constructor(
    message: string,
    readonly status = 0,
    readonly missing: string[] = [],
  ) {
    super(message);
  }
}

/** The files that a submission named by hash, and that its project does not have. */
export const missingFiles = (error: unknown) => (error instanceof ApiError ? error.missing : []);

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

/** Every request goes through here. Any answer but a success becomes an ApiError in the server's words. */
export async function send(request: Request): Promise<Response> {
  if (session.value?.csrf_token) request.headers.set("X-CSRF-Token", session.value.csrf_token);
  const response = await fetch(request).catch(() => {
    throw new ApiError("The server does not answer. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) session.value = null;
  const problem = await response.json().catch(() => null);
  const message = problem?.detail ?? `The server answered with status ${response.status}.`;
  throw new ApiError(message, response.status, problem?.missing);
}

export const api = createClient<paths>({
  baseUrl: PREFIX,
  fetch: (request) => send(share ? new Request(shared(request.url)) : request),
});

const shared = (url: string) =>
  share ? `${url}${url.includes("?") ? "&" : "?"}${new URLSearchParams({ share })}` : url;

/** The body of an answer from `api`. */
export const body = async <T>(answer: Promise<{ data?: T }>) => (await answer).data as T;

export const jobUrl = (job: string, path = "") =>
  shared(`/api/v1/jobs/${encodeURIComponent(job)}${path && `/${path}`}`);
export const artifactUrl = (job: string, name: string) => jobUrl(job, `artifacts/${encodeURIComponent(name)}`);
export const download = async (job: string, name: string) =>
  (await send(new Request(prefixed(artifactUrl(job, name))))).blob();
