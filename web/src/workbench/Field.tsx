import { useState } from "preact/hooks";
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
  const unreadable = draft.unreadable.value[label];
  // What was typed is shown for as long as the setting is what came of it. An upload or a rename may change that.
  const [typed, setTyped] = useState<{ text: string; settings: Settings } | null>(null);
  const onInput = (event: Event) => {
    const { value } = event.currentTarget as HTMLInputElement;
    draft.type(label, value, parse);
    setTyped({ text: value, settings: draft.settings.value });
  };
  const problem = unreadable?.problem;
  const common = {
    value: unreadable?.text ?? (typed?.settings === draft.settings.value ? typed.text : (text ?? "")),
    placeholder: hint,
    spellcheck: false,
    "aria-invalid": Boolean(problem),
    title: problem,
    onInput,
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: both branches are controls
    <label class="field">
      <span>{label}</span>
      {rows ? <textarea rows={rows} {...common} /> : <input {...common} />}
    </label>
  );
}
