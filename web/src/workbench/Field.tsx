import { useEffect, useRef, useState } from "preact/hooks";
import type { Draft, Settings } from "./draft";

export interface FieldProps {
  draft: Draft;
  label: string;
  text: string | null | undefined;
  hint: string;
  parse: (text: string) => Settings;
  rows?: number;
}

/** Keeps the text as typed, and the draft's settings as parsed. */
export function Field({ draft, label, text, hint, parse, rows }: FieldProps) {
  const [typed, setTyped] = useState(text ?? "");
  const report = (problem: string) => {
    draft.problems.value = { ...draft.problems.value, [label]: problem };
  };
  useEffect(() => () => report(""), []);
  // Renaming a file, or choosing the one to run, changes a setting from outside.
  const isTyping = useRef(false);
  useEffect(() => {
    if (!isTyping.current) setTyped(text ?? "");
  }, [text]);
  const onInput = (event: Event) => {
    const { value } = event.currentTarget as HTMLInputElement;
    setTyped(value);
    try {
      draft.set(parse(value));
      report("");
    } catch (error) {
      report(`${label}: ${(error as Error).message}`);
    }
  };
  const problem = draft.problems.value[label];
  const common = {
    value: typed,
    placeholder: hint,
    spellcheck: false,
    "aria-invalid": Boolean(problem),
    title: problem,
    onInput,
    onFocus: () => (isTyping.current = true),
    onBlur: () => (isTyping.current = false),
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: both branches are controls
    <label class="field">
      <span>{label}</span>
      {rows ? <textarea rows={rows} {...common} /> : <input {...common} />}
    </label>
  );
}
