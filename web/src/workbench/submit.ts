import { send } from "../api/client";
import { projectFor } from "../api/roles";
import type { Job } from "../api/types";
import { prefixed } from "../shell/prefix";
import { Draft, type Settings } from "./draft";
import { discard, keep } from "./kept";

/** With chosen passes no kernel runs, unless to compare its results before and after them. */
export const usesLaunch = ({ passes, accuracy, bisect }: Settings) => !passes || Boolean(accuracy || bisect);

/** Without those that the server refuses because nothing would use them. The draft keeps them for a later run. */
const inUse = (settings: Settings): Settings => ({
  ...settings,
  launch: usesLaunch(settings) ? settings.launch : null,
  tolerances: settings.accuracy || settings.bisect ? settings.tolerances : undefined,
});

/** Queues a draft as a new job. That job's draft takes over the files, with their undo history. */
export async function submit(draft: Draft): Promise<Job> {
  const [unreadable] = Object.values(draft.unreadable.value);
  if (unreadable) throw new Error(unreadable.problem);
  const settings = { ...draft.settings.value, project: projectFor(draft.settings.value.project) };
  const sent = [];
  for (const file of draft.files.value) sent.push({ file, name: file.name.value, content: await file.load() });
  const form = new FormData();
  form.append("request", JSON.stringify(inUse(settings)));
  for (const { file, name, content } of sent) form.append("file", file.encode(content), name);
  const job: Job = await (await send(new Request(prefixed("/api/v1/jobs"), { method: "POST", body: form }))).json();
  for (const { file, name, content } of sent) {
    file.original.value = content;
    file.stored = { job: job.id, name };
  }
  const files = sent.map(({ file }) => file);
  const next = new Draft(job.id, files, { ...settings, entry: job.settings.entry });
  next.open.value = draft.open.value;
  keep(next);
  discard(draft.key);
  return job;
}
