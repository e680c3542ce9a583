/** build.mjs fills this in from examples/. */
declare const EXAMPLES: { name: string; text: string }[];

export const BLANK_FILES = ["kernel.py", "kernel.mlir"];
export const FIRST_EXAMPLE = "vector_add.py";

/** An example's first line, a docstring or a comment, says what it shows. */
export const examples = EXAMPLES.map((example) => ({
  ...example,
  file: example.name.replace(/.*\//, ""),
  isFault: example.name.startsWith("faults/"),
  summary: /^(?:"""|\/\/ ?)(.*?)(?:"""|$)/m.exec(example.text)?.[1] ?? "",
}));
