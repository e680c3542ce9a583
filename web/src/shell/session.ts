import { signal } from "@preact/signals";
import { api, body, hasStatus, session, share } from "../api/client";
import { here, replace } from "./router";

export const signInProblem = signal("");

export async function signIn(token: string) {
  try {
    // Percent-encoding leaves a real token alone, and keeps a mistyped one fit for a header.
    const headers = { Authorization: `Bearer ${token.trim().replace(/[^ -~]/gu, encodeURIComponent)}` };
    session.value = await body(api.POST("/api/v1/session", { headers }));
    signInProblem.value = "";
  } catch (error) {
    session.value = null;
    const refused = hasStatus(error, 401);
    signInProblem.value = refused ? "That token is wrong, or no longer valid." : (error as Error).message;
  }
}

/** After a change to projects or roles. */
export async function rereadSession() {
  session.value = await body(api.GET("/api/v1/session"));
}

export async function signOut() {
  await api.DELETE("/api/v1/session");
  sessionStorage.clear();
  location.assign("/");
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
  if (await signInByLink()) return;
  session.value = await body(api.GET("/api/v1/session")).catch((error: Error) => {
    if (!hasStatus(error, 401)) signInProblem.value = error.message;
    return null;
  });
}
