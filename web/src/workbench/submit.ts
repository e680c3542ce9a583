import { missingFiles, send } from "../api/client";
import { listArtifacts } from "../api/results";
import { projectFor } from "../api/roles";
import type { Job } from "../api/types";
import { prefixed } from "../shell/prefix";
import { Draft, type Settings } from "./draft";
import type { DraftFile } from "./file";
import { discard, keep } from "./kept";

/** With chosen passes no kernel runs, unless to compare its results before and after them. */
export const usesLaunch = ({ passes, accuracy, bisect }: Settings) => !passes || Boolean(accuracy || bisect);

/** Without those that the server refuses because nothing would use them. The draft keeps them for a later run. */
const inUse = (settings: Settings): Settings => ({
  ...settings,
  launch: usesLaunch(settings) ? settings.launch : null,
  tolerances: settings.accuracy || settings.bisect ? settings.tolerances : undefined,
});

const DOWNLOADS_AT_ONCE = 6;

/** Of the files that were never opened, which the server can take from the jobs that have them. */
async function hashesOf(files: DraftFile[]): Promise<Map<DraftFile, string>> {
  const unopened = files.filter((file) => file.content.value === undefined);
  const hashes = new Map<DraftFile, string>();
  for (const job of new Set(unopened.flatMap(({ stored }) => stored?.job ?? []))) {
    const listed = new Map((await listArtifacts(job)).map(({ name, sha256 }) => [name, sha256]));
    for (const file of unopened) {
      const sha256 = file.stored?.job === job && listed.get(`source/${file.stored.name}`);
      if (sha256) hashes.set(file, sha256);
    }
  }
  return hashes;
}

async function loadAll(files: DraftFile[]) {
  const waiting = [...files];
  const load = async () => {
    while (waiting.length) await waiting.pop()?.load();
  };
  await Promise.all(Array.from({ length: DOWNLOADS_AT_ONCE }, load));
}

async function post(settings: Settings, files: DraftFile[], hashes: Map<DraftFile, string>): Promise<Job> {
  await loadAll(files.filter((file) => !hashes.has(file)));
  const sent = files.map((file) => ({
    file,
    name: file.name.value,
    content: file.content.value,
    hash: hashes.get(file),
  }));
  const form = new FormData();
  form.append("request", JSON.stringify(settings));
  form.append("stored", new Blob(sent.flatMap(({ name, hash }) => (hash ? `${hash}  ${name}\n` : []))), "stored");
  for (const { file, name, content, hash } of sent) if (!hash) form.append("file", file.encode(content ?? ""), name);
  let job: Job;
  try {
    job = await (await send(new Request(prefixed("/api/v1/jobs"), { method: "POST", body: form }))).json();
  } catch (error) {
    const missing = new Set(missingFiles(error));
    const held = new Map([...hashes].filter(([file]) => !missing.has(file.name.value)));
    if (held.size === hashes.size) throw error;
    return post(settings, files, held);
  }
  for (const { file, name, content, hash } of sent) {
    if (!hash) file.original.value = content;
    file.stored = { job: job.id, name };
  }
  return job;
}

/** Queues a draft as a new job. That job's draft takes over the files, with their undo history. */
export async function submit(draft: Draft): Promise<Job> {
  const [unreadable] = Object.values(draft.unreadable.value);
  if (unreadable) throw new Error(unreadable.problem);
  const settings = { ...draft.settings.value, project: projectFor(draft.settings.value.project) };
  const files = draft.files.value;
  const job = await post(inUse(settings), files, await hashesOf(files));
  const next = new Draft(job.id, files, { ...settings, entry: job.settings.entry });
  next.open.value = draft.open.value;
  keep(next);
  discard(draft.key);
  return job;
}
