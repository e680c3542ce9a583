// What the workers can compile for, and run on.
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";

const ask = async () => {
  const [targets, options, toolchains, executors] = await Promise.all([
    body(api.GET("/api/v1/targets")),
    body(api.GET("/api/v1/options")),
    body(api.GET("/api/v1/toolchains")),
    body(api.GET("/api/v1/executors")),
  ]);
  return { targets, options, toolchains, executors };
};
let asked: ReturnType<typeof ask> | undefined;

/** It is asked for once, unless that fails. */
export function readOffers() {
  asked ??= ask();
  asked.catch(() => (asked = undefined));
  return asked;
}

/** The one of that name, or the one that a job gets that names none. */
export const targetOf = (targets: Schemas["Target"][], name?: string) =>
  targets.find((target) => (name ? target.name === name : target.default));
