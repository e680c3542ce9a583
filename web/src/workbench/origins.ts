// Where a draft comes from: a job, one of its passes, or an example.
import { listPasses, readPass } from "../api/results";
import type { Job, Pass } from "../api/types";
import { isTensor } from "../code/content";
import { isMlir } from "../code/syntax";
import { numberParam, param } from "../shell/router";
import { Draft, DraftFile, keep, keptDraft } from "./draft";
import { readJobExactly } from "./exact";
import { BLANK_FILES, examples, FIRST_EXAMPLE } from "./examples";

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

/** TTIR and final HIVM are compiled to the end. Any other dump is given the next pass that changed it. */
async function fromPass(key: string, id: string, compilation: number, index: number): Promise<Draft> {
  const [job, passes, { ir }] = await Promise.all([
    readJobExactly(id),
    listPasses(id, compilation),
    readPass(id, compilation, index),
  ]);
  const { target, project, toolchain, options, launch, entry } = job.settings;
  const name = `${job.compilations[compilation]?.kernel.replace(/\W/g, "_")}.pass${index}.mlir`;
  const source = new DraftFile(name, `${ir}\n`);
  if (passes[index]?.stage === "final" || /\btt\.func\b/.test(ir)) {
    const described = isMlir(entry ?? "") && launch;
    const tensors = described ? storedFiles(job).filter((file) => isTensor(file.name.value)) : [];
    return new Draft(key, [source, ...tensors], { target, project, toolchain, options, launch: described || null });
  }
  const next = passes.slice(index + 1).find((pass) => (pass.changed || pass.failed) && optKnows(pass));
  return new Draft(key, [source], { target, project, toolchain, passes: [next?.name ?? "canonicalize"] });
}

/** The rest are steps of npubolt's own, or of Triton's adapter. */
const optKnows = ({ name, stage }: Pass) =>
  stage !== "final" &&
  stage !== "llvm" &&
  !["add-entry-attributes", "remove-mix-mode", "triton-to-linalg"].includes(name);
