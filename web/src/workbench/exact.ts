// A launch's arguments must come through unchanged: to Triton, 1.0 is not 1, and an int64 does not fit a double.

import { jobUrl, send } from "../api/client";
import type { Job } from "../api/types";
import { prefixed } from "../shell/prefix";

// TypeScript's library does not have these parts of JSON yet.
const json = JSON as JSON & { rawJSON: (text: string) => unknown };

/** Numbers that would not be written back as they came stay as text, for JSON.stringify. */
export const parseExactly = (text: string) =>
  JSON.parse(text, (_, value, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && String(value) !== source ? json.rawJSON(source) : value,
  );

/** Only for its settings and names. */
export const readJobExactly = async (id: string): Promise<Job> =>
  parseExactly(await (await send(new Request(prefixed(jobUrl(id))))).text());
