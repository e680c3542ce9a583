// What the workers can compile for, and run on.
import { api, body } from "../api/client";
import type { Executor, Schemas } from "../api/types";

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

export const DEFAULT_TARGET = "Ascend910B4";

/** The one that the server gives a job that names none. */
export const usualExecutor = (targets: Schemas["Target"][], target = DEFAULT_TARGET): Executor =>
  targets.find(({ name }) => name === target)?.runnable === false ? "reference" : "simulator";
