import { effect, type Signal, signal } from "@preact/signals";

/** A signal that this browser remembers. */
export function preference<T>(name: string, initial: T): Signal<T> {
  const stored = localStorage.getItem(name);
  const value = signal<T>(stored ? JSON.parse(stored) : initial);
  effect(() => localStorage.setItem(name, JSON.stringify(value.value)));
  return value;
}

const theme = preference<"light" | "dark" | "">("theme", "");
effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});

/** Switching back to the system's theme follows the system again. */
export function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  theme.value = theme.value === other ? "" : other;
}
