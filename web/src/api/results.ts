// A compilation never changes once it is listed, so the latest answers about it are kept.
import { api, body, hasStatus } from "./client";
import type { paths } from "./schema";

const KEPT = 40;
const kept = new Map<string, Promise<unknown>>();

function remembered<Arguments extends unknown[], T>(name: string, ask: (...given: Arguments) => Promise<{ data?: T }>) {
  return (...given: Arguments) => {
    const key = JSON.stringify([name, given]);
    const answer = (kept.get(key) as Promise<T> | undefined) ?? body(ask(...given));
    answer.catch(() => kept.delete(key));
    kept.delete(key);
    kept.set(key, answer);
    for (const oldest of [...kept.keys()].slice(0, -KEPT)) kept.delete(oldest);
    return answer;
  };
}

/** For a job that starts over, whose compilations are made anew. */
export const forgetResults = () => kept.clear();

const COMPILATION = "/api/v1/jobs/{job_id}/compilations/{compilation}";
const DIFF = `${COMPILATION}/passes/{index}/diff` as const;
type DiffQuery = paths[typeof DIFF]["get"]["parameters"]["query"];

export const listPasses = remembered("passes", (job_id: string, compilation: number) =>
  api.GET(`${COMPILATION}/passes`, { params: { path: { job_id, compilation } } }),
);

export const readPass = remembered("pass", (job_id: string, compilation: number, index: number) =>
  api.GET(`${COMPILATION}/passes/{index}`, { params: { path: { job_id, compilation, index } } }),
);

export const diffPass = remembered("diff", (job_id: string, compilation: number, index: number, query: DiffQuery) =>
  api.GET(DIFF, { params: { path: { job_id, compilation, index }, query } }),
);

export const searchPasses = remembered("search", (job_id: string, compilation: number, text: string) =>
  api.GET(`${COMPILATION}/search`, { params: { path: { job_id, compilation }, query: { text } } }),
);

export const readMemory = remembered("memory", (job_id: string, compilation: number) =>
  api.GET(`${COMPILATION}/memory`, { params: { path: { job_id, compilation } } }),
);

export const readProfile = remembered("profile", (job_id: string, profile: number) =>
  api.GET("/api/v1/jobs/{job_id}/profiles/{profile}", { params: { path: { job_id, profile } } }),
);

export const readTunings = remembered("tunings", (job_id: string) =>
  api.GET("/api/v1/jobs/{job_id}/tunings", { params: { path: { job_id } } }),
);

/** For `catch`: an answer with this status becomes null. */
export const unless = (status: number) => (error: Error) => {
  if (hasStatus(error, status)) return null;
  throw error;
};

export const readJob = (job_id: string) => body(api.GET("/api/v1/jobs/{job_id}", { params: { path: { job_id } } }));

export const listArtifacts = (job_id: string) =>
  body(api.GET("/api/v1/jobs/{job_id}/artifacts", { params: { path: { job_id } } }));

export const diffSource = (job_id: string, file: string, against: string, itsFile: string) =>
  body(
    api.GET("/api/v1/jobs/{job_id}/diffs/{name}", {
      params: { path: { job_id, name: `source/${file}` }, query: { against, against_name: `source/${itsFile}` } },
    }),
  );
