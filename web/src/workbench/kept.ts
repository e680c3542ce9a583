// The drafts of this browser tab. Opening one never costs the edits made to another, and edits outlast a reload.
import { effect } from "@preact/signals";
import { session, share } from "../api/client";
import type { Draft, Saved } from "./draft";
import { parseExactly } from "./exact";

const PREFIX = "draft/";
const drafts = new Map<string, { draft: Draft; stopSaving: () => void }>();
/** Those with more text than the browser stores. */
const tooLarge = new Set<string>();

const read = (item: string): Saved | null => parseExactly(sessionStorage.getItem(item) ?? "null");

function save(draft: Draft) {
  sessionStorage.removeItem(PREFIX + draft.key);
  tooLarge.delete(draft.key);
  if (!draft.edited.value) return;
  try {
    sessionStorage.setItem(PREFIX + draft.key, JSON.stringify(draft.saved()));
  } catch {
    tooLarge.add(draft.key);
  }
}

export const keptDraft = (key: string) => drafts.get(key)?.draft;

/** Gives it the edits that it had before a reload. A guest gets none of those of the tab's owner. */
export function keep(draft: Draft): Draft {
  const saved = !share && read(PREFIX + draft.key);
  if (saved) draft.restore(saved);
  drafts.set(draft.key, { draft, stopSaving: effect(() => void (share || save(draft))) });
  return draft;
}

export function discard(key: string) {
  drafts.get(key)?.stopSaving();
  drafts.delete(key);
  tooLarge.delete(key);
  sessionStorage.removeItem(PREFIX + key);
}

export function discardAll() {
  for (const key of drafts.keys()) discard(key);
  sessionStorage.clear();
}

function hasUnsentWork() {
  const stored = Object.keys(sessionStorage).filter((item) => item.startsWith(PREFIX));
  return (
    tooLarge.size > 0 ||
    [...drafts.values()].some(({ draft }) => draft.files.value.some((file) => file.changed)) ||
    stored.some((item) => read(item)?.files.some(({ changed }) => changed))
  );
}

addEventListener("beforeunload", (event) => session.value && hasUnsentWork() && event.preventDefault());
