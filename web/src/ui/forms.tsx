import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "./format";
import { IconButton } from "./Icon";
import { copy } from "./Toast";

interface FormProps {
  action: string;
  /** The form is cleared if this succeeds, and keeps what was typed if not. */
  onSubmit: (field: (name: string) => string) => Promise<unknown>;
  children: ComponentChildren;
}

export function Form({ action, onSubmit, children }: FormProps) {
  const [problem, setProblem] = useState("");
  const [sending, setSending] = useState(false);
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const fields = new FormData(form);
    setSending(true);
    try {
      await onSubmit((name) => String(fields.get(name) ?? "").trim());
      form.reset();
      setProblem("");
    } catch (error) {
      setProblem((error as Error).message);
    }
    setSending(false);
  };
  return (
    <form class="form" autocomplete="off" onSubmit={submit}>
      {children}
      <button type="submit" disabled={sending}>
        {action}
      </button>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
    </form>
  );
}

export const Labelled = ({ label, children }: { label: string; children: ComponentChildren }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the child is the control
  <label class="labelled">
    <span>{label}</span>
    {children}
  </label>
);

/** A form starts with the first: the `usual` number of days, or else never. */
export const ExpiryChoice = ({ usual }: { usual?: number }) => (
  <Labelled label="Expires">
    <select name="days">
      {!usual && <option value="">never</option>}
      {[...new Set([usual ?? 1, 1, 7, 30, 90, 365])].map((days) => (
        <option key={days} value={days}>
          in {count(days, "day")}
        </option>
      ))}
    </select>
  </Labelled>
);

export const Copyable = ({ label, text }: { label: string; text: string }) => (
  <div class="inline">
    <input readOnly aria-label={label} value={text} onFocus={(event) => event.currentTarget.select()} />
    <IconButton icon="copy" label="Copy" onClick={() => copy(text, `the ${label.toLowerCase()}`)} />
  </div>
);
