// Where a draft comes from: a job, one of its passes, or an example.
import type { Job } from "../api/types";
import { numberParam, param } from "../shell/router";
import { Draft } from "./draft";
import { readJobExactly } from "./exact";
import { BLANK_FILES, examples, FIRST_EXAMPLE } from "./examples";
import { DraftFile } from "./file";
import { fromPass } from "./fromPass";
import { keep, keptDraft } from "./kept";

type Origin = { key: string; make: (key: string) => Promise<Draft> };

export const openDraft = async ({ key, make }: Origin) => keptDraft(key) ?? keep(await make(key));

export function originOf(jobId: string | undefined): Origin {
  if (jobId) return { key: jobId, make: fromJob };
  const job = param("from");
  if (job) {
    const [compilation, pass] = [numberParam("compilation") ?? 0, numberParam("pass") ?? 0];
    return { key: `${job}/${compilation}/${pass}`, make: (key) => fromPass(key, job, compilation, pass) };
  }
  const name = param("example") ?? FIRST_EXAMPLE;
  return { key: `example/${name}`, make: async (key) => fromExample(key, name) };
}

function fromExample(key: string, name: string): Draft {
  const example = BLANK_FILES.includes(name) ? { file: name, text: "" } : examples.find((each) => each.name === name);
  if (!example) throw new Error(`There is no example ${name}.`);
  return new Draft(key, [new DraftFile(example.file, example.text)], {});
}

const storedFiles = (job: Job) => job.files.map((name) => new DraftFile(name, undefined, { job: job.id, name }));

/** Name and labels, such as a commit, describe that job and not a changed copy. So do its launches' numbers. */
async function fromJob(id: string): Promise<Draft> {
  const job = await readJobExactly(id);
  const own = { name: null, labels: {}, record: null, only_launch: null };
  const executor = job.settings.passes ? null : job.settings.executor;
  const inquiry = job.parent ? { accuracy: false, bisect: false } : {};
  return new Draft(id, storedFiles(job), { ...job.settings, ...own, ...inquiry, executor });
}
