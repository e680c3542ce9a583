import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Status } from "../api/types";
import { ago, number } from "./format";

export const StatusBadge = ({ status }: { status: Status | "skipped" }) => (
  <span class={`status ${status}`}>{status}</span>
);

export const Ago = ({ time }: { time: string }) => (
  <time dateTime={time} title={new Date(time).toLocaleString()}>
    {ago(time)}
  </time>
);

interface ChoiceProps<T> {
  label: string;
  choices: Record<T & string, string>;
  value: T;
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({ label, choices, value, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="segmented" aria-label={label}>
      {(Object.keys(choices) as T[]).map((choice) => (
        <button type="button" key={choice} aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {choices[choice]}
        </button>
      ))}
    </fieldset>
  );
}

interface CheckProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  title?: string;
  children: ComponentChildren;
}

export const Check = ({ checked, onChange, title, children }: CheckProps) => (
  <label class="check" title={title}>
    <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
    {children}
  </label>
);

/** Edits a name in place. Enter or leaving the field keeps it; `onDone` gets null if nothing changed. */
export function NameField({
  label,
  name,
  onDone,
}: {
  label: string;
  name: string;
  onDone: (name: string | null) => void;
}) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, []);
  const press = (event: KeyboardEvent) => {
    if (!field.current || event.isComposing) return;
    if (event.key === "Escape") field.current.value = name;
    if (event.key === "Enter") field.current.blur();
  };
  const leave = () => {
    const typed = field.current?.value.trim();
    onDone(typed && typed !== name ? typed : null);
  };
  return (
    <input ref={field} class="name-field" aria-label={label} defaultValue={name} onKeyDown={press} onBlur={leave} />
  );
}

/** The first of many items, and a button for the rest. */
export function useFirst<T>(items: T[], first: number): [T[], ComponentChildren] {
  const [limit, setLimit] = useState(first);
  // The button takes as much room as a few more items.
  const isCut = items.length > limit + 2;
  const more = isCut && (
    <button type="button" class="more" onClick={() => setLimit(limit * 4)}>
      Show more ({number(items.length - limit)} left)
    </button>
  );
  return [isCut ? items.slice(0, limit) : items, more];
}

/** Keeps a list's current entry in sight. */
export function useCurrentInView<T extends HTMLElement>(...inputs: unknown[]) {
  const list = useRef<T>(null);
  useLayoutEffect(() => {
    list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, inputs);
  return list;
}
