// Views declare their keys here, so that the help lists exactly those that work at the moment.
import { useLayoutEffect, useRef } from "preact/hooks";

/** The key as KeyboardEvent names it, with `Ctrl+` for Ctrl or Cmd; what it does, for the help; and the action. */
export type Binding = [key: string, help: string, action: () => void];

const groups = new Set<{ current: { title: string; bindings: Binding[] } }>();

export const activeKeys = () => [...groups].map((group) => group.current);

export function useKeys(title: string, bindings: Binding[]) {
  const group = useRef({ title, bindings });
  group.current = { title, bindings };
  useLayoutEffect(() => {
    groups.add(group);
    return () => void groups.delete(group);
  }, []);
}

function press(event: KeyboardEvent) {
  const control = event.ctrlKey || event.metaKey;
  const field = (event.target as Element).closest<HTMLElement>(
    "input:not([type=checkbox]), textarea, select, .cm-content",
  );
  if (event.defaultPrevented || event.altKey || event.isComposing || document.querySelector("dialog:modal")) return;
  if (field && !control) {
    if (event.key === "Escape") field.blur();
    return;
  }
  const name = control ? `Ctrl+${event.key}` : event.key;
  const binding = activeKeys()
    .flatMap((group) => group.bindings)
    .find(([key]) => key === name);
  if (binding) {
    if (name !== "Escape") event.preventDefault();
    // Held down, Ctrl+Enter would start job after job.
    if (!(control && event.repeat)) binding[2]();
  }
}

addEventListener("keydown", press);
