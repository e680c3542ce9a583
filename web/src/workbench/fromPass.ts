// "Start from here": a dump, with all of its job that still applies to it.
import { pythonLanguage } from "@codemirror/lang-python";
import { listPasses, readPass } from "../api/results";
import type { Job, Pass } from "../api/types";
import { isMlir } from "../code/syntax";
import { Draft, type Settings } from "./draft";
import { readJobExactly } from "./exact";
import { DraftFile } from "./file";

/** These follow from the level of the input, and a dump may be of another. */
const LEVEL_OPTION = /^enable-(triton-kernel|hfusion|hivm|torch)-compile$/;

/** The rest are steps of npubolt's own, or of Triton's adapter. */
const optKnows = ({ name, stage }: Pass) =>
  stage !== "final" &&
  stage !== "llvm" &&
  !["add-entry-attributes", "remove-mix-mode", "triton-to-linalg"].includes(name);

/** What a failed pass left is half done, so its input stands for it. */
export const startOf = (pass: Pass) => (pass.failed ? Math.max(pass.index - 1, 0) : pass.index);

/** TTIR and final HIVM are compiled to the end. Any other dump is given the next pass that changed it, or failed. */
export async function fromPass(key: string, id: string, compilation: number, index: number): Promise<Draft> {
  const [job, passes, { ir }] = await Promise.all([
    readJobExactly(id),
    listPasses(id, compilation),
    readPass(id, compilation, index),
  ]);
  const { kernel = "kernel", options: given = {} } = job.compilations[compilation] ?? {};
  const { target, project, toolchain, checks, profile, ignore, compile_only } = job.settings;
  const implied = Object.entries(given).filter(([name]) => !LEVEL_OPTION.test(name));
  const isWhole = passes[index]?.stage === "final" || /\btt\.func\b/.test(ir);
  const next = passes.slice(index + 1).find((pass) => (pass.changed || pass.failed) && optKnows(pass));
  const launch = await launchOf(job, kernel, ir);
  const named = Object.values(launch?.args ?? []).flatMap((each) =>
    each && typeof each === "object" ? [each.file, each.expect] : [],
  );
  const tensors = job.files.filter((name) => named.includes(name));
  const files = [
    new DraftFile(`${kernel.replace(/\W/g, "_")}.pass${index}.mlir`, `${ir}\n`),
    ...tensors.map((name) => new DraftFile(name, undefined, { job: id, name })),
  ];
  return new Draft(key, files, {
    ...{ target, project, toolchain, checks, profile, ignore, compile_only, launch },
    options: { ...Object.fromEntries(implied), ...job.settings.options },
    ...(next && !isWhole ? { passes: [next.name] } : { executor: job.settings.executor }),
  });
}

/** MLIR takes a list, without the arguments that Triton compiled in: constants, None and the integer 1. */
async function launchOf(job: Job, kernel: string, ir: string): Promise<Settings["launch"]> {
  const { launch, entry } = job.settings;
  if (!launch || !entry) return null;
  // The compiler renames a kernel when it splits it, or makes variants of it.
  const described = { ...launch, kernel: ir.includes(`@${launch.kernel}(`) ? launch.kernel : null };
  if (isMlir(entry)) return described;
  const source = await new DraftFile(entry, undefined, { job: job.id, name: entry }).load();
  const parameters = typeof source === "string" ? parametersOf(source, kernel) : [];
  if (!parameters.length) return described;
  const given = launch.args ?? [];
  const args = parameters.flatMap(({ name, isConstant }, place) => {
    const value = Array.isArray(given) ? given[place] : given[name];
    return isConstant || value == null || value === 1 ? [] : [value];
  });
  return { ...described, args };
}

function parametersOf(source: string, kernel: string) {
  const text = (node?: { from: number; to: number } | null) => (node ? source.slice(node.from, node.to) : "");
  const { topNode } = pythonLanguage.parser.parse(source);
  const definition = topNode
    .getChildren("DecoratedStatement")
    .map((statement) => statement.getChild("FunctionDefinition"))
    .findLast((each) => text(each?.getChild("VariableName")) === kernel);
  return (definition?.getChild("ParamList")?.getChildren("VariableName") ?? [])
    .filter((node) => node.prevSibling?.name !== "AssignOp")
    .map((node) => ({ name: text(node), isConstant: text(node.nextSibling).includes("constexpr") }));
}
