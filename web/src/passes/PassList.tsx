import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import type { Pass } from "../api/types";
import { setParams } from "../shell/router";
import { useCurrentInView } from "../ui/controls";
import { classes } from "../ui/format";

const STAGES = {
  triton: "Triton",
  linalg: "linalg",
  hfusion: "HFusion",
  hivm: "HIVM",
  final: "Final HIVM",
  llvm: "LLVM",
};

/** The input and LLVM IR have nothing before them that a diff would make sense against. */
export const standsAlone = (pass: Pass) => pass.index === 0 || pass.stage === "llvm";

export const showPass = (pass?: Pass) => pass && setParams({ pass: pass.index, lines: null });

interface Props {
  passes: Pass[];
  current: number;
  /** While searching: how often the text occurs after each pass that changed that. */
  counts?: Map<number, number>;
  /** The passes that a bisection blames. */
  culprits?: number[];
}

export function PassList({ passes, current, counts, culprits }: Props) {
  const list = useCurrentInView<HTMLElement>(current, passes.length);
  const found = [...(counts ?? [])];
  const countsBefore = new Map(found.map(([index], place) => [index, found[place - 1]?.[1] ?? 0]));
  return (
    <nav class="list" aria-label="Passes" ref={list}>
      {passes.map((pass, place) => (
        <Fragment key={pass.index}>
          {(pass.stage !== passes[place - 1]?.stage || pass.attempt !== passes[place - 1]?.attempt) && (
            <h3>
              {STAGES[pass.stage]} {pass.attempt > 0 && <span class="badge warning">retry {pass.attempt}</span>}
            </h3>
          )}
          <Entry
            pass={pass}
            isCurrent={pass.index === current}
            isCulprit={culprits?.includes(pass.index)}
            before={countsBefore.get(pass.index)}
            after={counts?.get(pass.index)}
          />
        </Fragment>
      ))}
    </nav>
  );
}

function Entry({
  pass,
  isCurrent,
  isCulprit,
  before,
  after,
}: {
  pass: Pass;
  isCurrent: boolean;
  isCulprit?: boolean;
  before?: number;
  after?: number;
}) {
  return useMemo(
    () => (
      <button
        type="button"
        class={classes(pass.failed || isCulprit ? "problem" : !pass.changed && "muted")}
        aria-current={isCurrent}
        title={pass.name}
        onClick={() => showPass(pass)}
      >
        <span class="index">{pass.index}</span>
        <span class="name">{pass.name}</span>
        {isCulprit && <span class="badge error">departs</span>}
        {after === undefined ? (
          <Size pass={pass} />
        ) : (
          <small class={classes(!before && "plus", !after && "minus")}>
            {!before ? "appears" : !after ? "vanishes" : `${before} → ${after}`}
          </small>
        )}
      </button>
    ),
    [pass, isCurrent, isCulprit, before, after],
  );
}

export function Size({ pass }: { pass: Pass }) {
  const { failed, changed, added, removed } = pass;
  if (failed) return <span class="badge error">failed</span>;
  if (standsAlone(pass)) return null;
  if (changed && !added && !removed) return <small title="Only the names of values changed">names</small>;
  return (
    <>
      {added > 0 && <small class="plus">+{added}</small>}
      {removed > 0 && <small class="minus">−{removed}</small>}
    </>
  );
}
