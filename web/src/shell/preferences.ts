import { computed, effect, type Signal, signal } from "@preact/signals";

/** A signal that this browser remembers. */
export function preference<T>(name: string, initial: T): Signal<T> {
  // Other programs have had this port of localhost, and left their own "theme" behind.
  const key = `npubolt.${name}`;
  const stored = localStorage.getItem(key);
  const value = signal<T>(stored ? JSON.parse(stored) : initial);
  effect(() => localStorage.setItem(key, JSON.stringify(value.value)));
  return value;
}

const theme = preference<"light" | "dark" | "">("theme", "");
effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});

const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", () => (systemIsDark.value = system.matches));
/** For a canvas, which CSS does not repaint. */
export const isDark = computed(() => (theme.value ? theme.value === "dark" : systemIsDark.value));

/** Switching back to the system's theme follows the system again. */
export function switchTheme() {
  const other = system.matches ? "light" : "dark";
  theme.value = theme.value === other ? "" : other;
}
