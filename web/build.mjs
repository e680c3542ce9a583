// Bundles the app into app/static/, with the examples and the licences of what it contains.
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";

const WEB = import.meta.dirname;
const STATIC = join(WEB, "../app/static");
const EXAMPLES = join(WEB, "../examples");
const read = (...path) => readFile(join(...path), "utf8");

async function examples() {
  const names = (await readdir(EXAMPLES, { recursive: true })).filter((name) => /\.(py|mlir)$/.test(name)).sort();
  return Promise.all(names.map(async (name) => ({ name, text: await read(EXAMPLES, name) })));
}

async function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const texts = [...folders].sort().map(async (folder) => {
    const name = (await readdir(join(WEB, folder))).find((file) => /^licen[cs]e/i.test(file));
    return `== ${folder.replace("node_modules/", "")} ==\n\n${await read(WEB, folder, name)}`;
  });
  return (await Promise.all(texts)).join("\n\n");
}

const { outputFiles, metafile } = await build({
  absWorkingDir: WEB,
  entryPoints: { app: "src/main.tsx", icon: "src/icon.svg" },
  entryNames: "[name]-[hash]",
  loader: { ".woff2": "file", ".svg": "copy" },
  define: { EXAMPLES: JSON.stringify(await examples()) },
  outdir: STATIC,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  metafile: true,
  write: false,
});

const files = new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
const address = (_, suffix) => `{prefix}/static/${[...files.keys()].find((name) => name.endsWith(suffix))}`;
files.set("licences.txt", await licences(Object.keys(metafile.inputs)));
files.set("index.template", (await read(WEB, "index.html")).replace(/\{(\.\w+)\}/g, address));

// The page is replaced last and in one step, so that a running server never serves half of a build.
await mkdir(STATIC, { recursive: true });
for (const [name, contents] of files) {
  await writeFile(join(STATIC, `${name}.new`), contents);
  await rename(join(STATIC, `${name}.new`), join(STATIC, name));
}
for (const name of await readdir(STATIC)) if (!files.has(name)) await rm(join(STATIC, name));
