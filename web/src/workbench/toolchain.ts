import { api, body } from "../api/client";

const ask = async () => {
  const [targets, options, toolchains] = await Promise.all([
    body(api.GET("/api/v1/targets")),
    body(api.GET("/api/v1/options")),
    body(api.GET("/api/v1/toolchains")),
  ]);
  return { targets, options, toolchains };
};
let asked: ReturnType<typeof ask> | undefined;

export const DEFAULT_TARGET = "Ascend910B4";

/** What the workers' compiler accepts. It is asked for once, unless that fails. */
export function readToolchain() {
  asked ??= ask();
  asked.catch(() => (asked = undefined));
  return asked;
}
