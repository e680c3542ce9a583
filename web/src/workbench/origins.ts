// Where a draft comes from: a job, one of its passes, or an example.
import { listPasses, readJob, readPass } from "../api/results";
import type { Job } from "../api/types";
import { isMlir } from "../code/syntax";
import { numberParam, param } from "../shell/router";
import { Draft, DraftFile, isTensor, keep, keptDraft } from "./draft";
import { examples, FIRST_EXAMPLE } from "./examples";

export type Origin = { key: string; make: (key: string) => Promise<Draft> };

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

export const BLANK_FILES = ["kernel.py", "kernel.mlir"];

function fromExample(key: string, name: string): Draft {
  const text = BLANK_FILES.includes(name) ? "" : examples.find((example) => example.name === name)?.text;
  if (text === undefined) throw new Error(`There is no example ${name}.`);
  return new Draft(key, [new DraftFile(name, text)], {});
}

const storedFiles = (job: Job) => job.files.map((name) => new DraftFile(name, undefined, { job: job.id, name }));

/** Name and labels, such as a commit, describe that job and not a changed copy. */
async function fromJob(id: string): Promise<Draft> {
  const job = await readJob(id);
  return new Draft(id, storedFiles(job), { ...job.settings, name: null, labels: {} });
}

/** TTIR and final HIVM are compiled to the end. Any other dump is given the next pass that changed it. */
async function fromPass(key: string, id: string, compilation: number, index: number): Promise<Draft> {
  const [job, passes, { ir }] = await Promise.all([
    readJob(id),
    listPasses(id, compilation),
    readPass(id, compilation, index),
  ]);
  const { target, project, options, launch, entry } = job.settings;
  const name = `${job.compilations[compilation]?.kernel.replace(/\W/g, "_")}.pass${index}.mlir`;
  const source = new DraftFile(name, `${ir}\n`);
  if (passes[index]?.stage === "final" || /\btt\.func\b/.test(ir)) {
    const described = isMlir(entry ?? "") && launch;
    const tensors = described ? storedFiles(job).filter((file) => isTensor(file.name.value)) : [];
    return new Draft(key, [source, ...tensors], { target, project, options, launch: described || null });
  }
  const next = passes.slice(index + 1).find((pass) => (pass.changed || pass.failed) && !isOurs(pass.name, pass.stage));
  return new Draft(key, [source], { target, project, passes: [next?.name ?? "canonicalize"] });
}

const isOurs = (name: string, stage: string) =>
  stage === "final" || stage === "llvm" || name === "add-entry-attributes";
