import { signal } from "@preact/signals";
import { api, body, hasStatus, session, share } from "../api/client";
import type { Schemas } from "../api/types";
import { discardAll } from "../workbench/kept";
import { prefixed } from "./prefix";
import { here, replace } from "./router";

export const signInProblem = signal("");

const OWNER = "owner";
/** The session under which this page has read what it holds in memory. */
let readUnder: Schemas["Session"] | undefined;

/** Nothing that one session read reaches the next, and a person's edits reach nobody else. */
function begin(next: Schemas["Session"]) {
  if (sessionStorage.getItem(OWNER) !== next.person) discardAll();
  sessionStorage.setItem(OWNER, next.person);
  readUnder ??= next;
  if (readUnder.csrf_token === next.csrf_token) session.value = next;
  else {
    session.value = null;
    location.reload();
  }
}

export async function signIn(token: string) {
  try {
    // Percent-encoding leaves a real token alone, and keeps a mistyped one fit for a header.
    const headers = { Authorization: `Bearer ${token.trim().replace(/[^ -~]/gu, encodeURIComponent)}` };
    begin(await body(api.POST("/api/v1/session", { headers })));
    signInProblem.value = "";
  } catch (error) {
    session.value = null;
    const refused = hasStatus(error, 401);
    signInProblem.value = refused ? "That token is wrong, or no longer valid." : (error as Error).message;
  }
}

/** After a change to projects or roles. */
export async function rereadSession() {
  begin(await body(api.GET("/api/v1/session")));
}

export async function signOut() {
  await api.DELETE("/api/v1/session");
  discardAll();
  session.value = null;
  location.assign(prefixed("/"));
}

/** A sign-in link has its token after the #, which reaches no server's log. It leaves the address at once. */
async function signInByLink(): Promise<boolean> {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return false;
  replace(here({}));
  await signIn(token);
  return true;
}

export async function startSession() {
  if (share) return;
  addEventListener("hashchange", signInByLink);
  // Another tab may have signed out, or signed someone else in.
  addEventListener("focus", () => session.value && rereadSession().catch(() => {}));
  if (await signInByLink()) return;
  await rereadSession().catch((error: Error) => {
    if (!hasStatus(error, 401)) signInProblem.value = error.message;
    session.value = null;
  });
}
