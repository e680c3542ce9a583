// What becomes of files that are dropped or uploaded. Whatever was meant to take part in the run must do so.
import { asContent, type Content } from "../code/content";
import { attempt, toast } from "../ui/Toast";
import type { Draft } from "./draft";
import { isRunnable } from "./file";
import { LAUNCH_FIELD, parseLaunch } from "./parsing";

type Upload = { name: string; bytes: Blob; content: Content };

async function read(file: File): Promise<Upload> {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(`${file.name} cannot be read. To send a folder, use \`npubolt run\`.`);
    });
  return { name: file.name, bytes: file, content: await asContent(file.name, file) };
}

/** By its name, or by having a launch's fields and no other. */
function isLaunch({ name, content }: Upload) {
  if (name.toLowerCase() === "launch.json") return true;
  if (!name.endsWith(".json") || typeof content !== "string") return false;
  try {
    const fields = Object.keys(JSON.parse(content));
    return fields.length > 0 && fields.every((field) => ["kernel", "grid", "args"].includes(field));
  } catch {
    return /"(args|grid)"\s*:/.test(content);
  }
}

function isImported(name: string, sources: Content[]) {
  const module = name.replace(/\.py$/, "");
  const statements = sources.flatMap((text) => (typeof text === "string" && text.match(IMPORT)) || []);
  return ["conftest", "__init__"].includes(module) || statements.some((each) => modulesOf(each).includes(module));
}

const IMPORT = /^[ \t]*(?:from[ \t]+\S+[ \t]+import\b|import\b).*/gm;
/** In `from a import b`, b is taken for a module only if a is a package's dots. */
const modulesOf = (statement: string) => statement.replace(/(from\s+\S*\w)\s+import.*/, "$1").split(/[\s,.]+/);

/** New source that nothing imports is there to be run. A folder of tests runs a new test as it is. */
async function chooseEntry(draft: Draft, uploaded: string[]) {
  const { entry } = draft.settings.value;
  const hadOthers = draft.names.some((name) => isRunnable(name) && !uploaded.includes(name));
  if (!hadOthers || (entry && uploaded.includes(entry))) return;
  const readable = draft.files.value.filter((file) => !draft.isRepository || file.content.value !== undefined);
  const scripts = readable.filter((file) => file.name.value.endsWith(".py"));
  const sources = await Promise.all(scripts.map((file) => file.load()));
  const isFolder = entry && !draft.find(entry);
  const kernels = uploaded.filter((name) => !isImported(name, sources) && !(isFolder && /^test_|_test\./.test(name)));
  const [first, second] = kernels;
  if (!first) return;
  draft.setEntry(second ? null : first);
  draft.open.value = draft.find(first);
}

export function addFiles(draft: Draft, files: File[]) {
  return attempt(async () => {
    const uploads = await Promise.all(files.map(read));
    const [launch, another] = uploads.filter(isLaunch);
    if (launch && another) throw new Error(`${launch.name} and ${another.name} both describe a launch. Upload one.`);
    if (launch && typeof launch.content !== "string") throw new Error(`Save ${launch.name} as UTF-8.`);
    const runnable = uploads.map(({ name }) => name).filter(isRunnable);
    if (runnable.length && draft.key.startsWith("example/")) {
      for (const untouched of draft.files.value.filter((file) => !file.changed)) draft.remove(untouched);
    }
    for (const { name, content, bytes } of uploads.filter((each) => each !== launch)) {
      draft.put(name, content).read = { bytes, content };
    }
    draft.open.value = draft.find(runnable.at(-1)) ?? draft.open.value;
    if (typeof launch?.content === "string") {
      const problem = draft.type(LAUNCH_FIELD, launch.content, parseLaunch);
      toast(problem ?? `${launch.name} is now the launch, under Options.`, Boolean(problem));
    }
    if (runnable.length) await chooseEntry(draft, runnable);
  });
}
