// The menus that say where a job goes, and what compiles and runs it.
import { projectFor, writableProjects } from "../api/roles";
import type { Executor } from "../api/types";
import { EXECUTORS } from "../job/wording";
import { bytes } from "../ui/format";
import { useLoad } from "../ui/load";
import type { Draft } from "./draft";
import { readOffers, targetOf } from "./offers";

export function ProjectChoice({ draft }: { draft: Draft }) {
  if (writableProjects().length < 2) return null;
  return (
    <select
      aria-label="Project"
      title="The project that the job goes to"
      value={projectFor(draft.settings.value.project)}
      onChange={(event) => draft.set({ project: event.currentTarget.value })}
    >
      <optgroup label="Project">
        {writableProjects().map((name) => (
          <option key={name}>{name}</option>
        ))}
      </optgroup>
    </select>
  );
}

export function TargetChoice({ draft }: { draft: Draft }) {
  const targets = useLoad(readOffers, []).value?.targets ?? [];
  const { target: wanted, executor } = draft.settings.value;
  const chosen = targetOf(targets, wanted);
  const name = wanted ?? chosen?.name;
  // An executor that is only the usual one for this chip gives way to that of the next.
  const choose = (target: string) => draft.set({ target, executor: executor === chosen?.executor ? null : executor });
  const group = (label: string, runnable: boolean) => (
    <optgroup label={label}>
      {targets.map((target) => target.runnable === runnable && <option key={target.name}>{target.name}</option>)}
    </optgroup>
  );
  const facts =
    chosen && `${chosen.cube_cores} cube cores, ${chosen.vector_cores} vector cores, ${bytes(chosen.ub_bytes)} UB`;
  return (
    <select aria-label="Target" title={facts} value={name} onChange={(event) => choose(event.currentTarget.value)}>
      {!chosen && <option>{name}</option>}
      {group("Simulator", true)}
      {group("Reference interpreter, no profile", false)}
    </select>
  );
}

export function ExecutorChoice({ draft }: { draft: Draft }) {
  const offers = useLoad(readOffers, []).value;
  const { executor, target, passes } = draft.settings.value;
  if (!offers || passes) return null;
  const chosen = executor ?? targetOf(offers.targets, target)?.executor;
  const listed = (Object.keys(EXECUTORS) as Executor[]).filter(
    (name) => name === chosen || offers.executors.includes(name),
  );
  return (
    <label class="field">
      <span>Executor</span>
      <select value={chosen} onChange={(event) => draft.set({ executor: event.currentTarget.value as Executor })}>
        {listed.map((name) => (
          <option key={name} value={name}>
            {EXECUTORS[name]}
          </option>
        ))}
      </select>
    </label>
  );
}

export function ToolchainChoice({ draft }: { draft: Draft }) {
  const toolchains = useLoad(readOffers, []).value?.toolchains ?? [];
  const { toolchain, target } = draft.settings.value;
  const lacks = (name: string) => toolchains.find((each) => each.name === name)?.lacks_targets?.includes(target ?? "");
  const chosen = toolchain ?? toolchains.find(({ name }) => !lacks(name))?.name;
  const names = new Set([...toolchains.map(({ name }) => name), ...(chosen ? [chosen] : [])]);
  if (names.size < 2) return null;
  const versions = Object.entries(toolchains.find(({ name }) => name === chosen)?.versions ?? {});
  return (
    <select
      aria-label="Toolchain"
      title={versions.map((each) => each.join(" ")).join(", ")}
      value={chosen}
      onChange={(event) => draft.set({ toolchain: event.currentTarget.value })}
    >
      {[...names].map((name) => (
        <option key={name} disabled={lacks(name)}>
          {name}
        </option>
      ))}
    </select>
  );
}
