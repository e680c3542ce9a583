import { signal } from "@preact/signals";

const shown = signal<{ text: string; failed: boolean } | null>(null);
let timer: number | undefined;

export function toast(text: string, failed = false) {
  shown.value = { text, failed };
  clearTimeout(timer);
  timer = setTimeout(() => (shown.value = null), failed ? 8000 : 2000);
}

/** Runs an action, and shows its failure. */
export const attempt = (action: () => Promise<unknown>) => action().catch((error: Error) => toast(error.message, true));

export const copy = (text: string, what: string) =>
  attempt(async () => {
    if (!isSecureContext) throw new Error("Browsers let a page copy only over HTTPS. Select the text, and copy it.");
    await navigator.clipboard.writeText(text);
    toast(`Copied ${what}`);
  });

export const Toast = () => (
  <div role="status">
    {shown.value && <p class={shown.value.failed ? "toast failed" : "toast"}>{shown.value.text}</p>}
  </div>
);
