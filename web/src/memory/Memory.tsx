import { hasStatus } from "../api/client";
import { readMemory } from "../api/results";
import type { Job } from "../api/types";
import { CompilationChoice, chosenCompilation, NoCompilation } from "../job/CompilationChoice";
import { LinkedIr } from "../passes/LinkedIr";
import { useKeys } from "../shell/keys";
import { link, numberParam, param, setParams } from "../shell/router";
import { Meter } from "../ui/charts";
import { Check, Segmented } from "../ui/controls";
import { bytes, percent } from "../ui/format";
import { useLoad } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import { useMarks } from "../workbench/marks";
import { Buffers, useBufferKeys } from "./Buffers";
import { Chart } from "./Chart";
import { type Space, sizeMarks } from "./plan";

const UNCHOSEN = { buffer: null, lines: null, scale: null };
const overflows = ({ needed, capacity }: Space) => needed > capacity;

export function Memory({ job }: { job: Job }) {
  const compilation = chosenCompilation(job);
  if (!job.compilations[compilation]) return <NoCompilation job={job} compilation={compilation} />;
  return (
    <>
      {job.compilations.length > 1 && (
        <div class="bar">
          <CompilationChoice
            job={job}
            value={compilation}
            onChange={(chosen) => setParams({ ...UNCHOSEN, space: null, compilation: chosen })}
          />
        </div>
      )}
      <Plan key={compilation} job={job} compilation={compilation} />
    </>
  );
}

function Plan({ job, compilation }: { job: Job; compilation: number }) {
  const loading = useLoad(() => readMemory(job.id, compilation), []);
  if (hasStatus(loading.error, 404)) return <Empty title="No memory plan">{loading.error?.message}</Empty>;
  if (!loading.value) return <Pending of={loading} />;
  const { spaces } = loading.value;
  const fullest = spaces.toSorted((a, b) => b.needed / b.capacity - a.needed / a.capacity)[0];
  const space = spaces[numberParam("space") ?? -1] ?? fullest;
  if (!space) return <Empty title="No buffers">This kernel keeps nothing in on-chip memory.</Empty>;
  const isAmbiguous = (one: Space) => spaces.some((other) => other !== one && other.name === one.name);
  return (
    <>
      <nav class="spaces" aria-label="Memories">
        {spaces.map((each, place) => (
          <button
            type="button"
            key={place}
            title={each.function}
            aria-current={each === space}
            onClick={() => setParams({ ...UNCHOSEN, space: place })}
          >
            <span>
              <b>{each.name}</b> {bytes(each.needed)} of {bytes(each.capacity)}{" "}
              <span class={overflows(each) ? "problem" : "muted"}>
                {overflows(each) ? `${bytes(each.needed - each.capacity)} over` : percent(each.needed / each.capacity)}
              </span>
            </span>
            <Meter
              parts={[{ share: each.needed / each.capacity, colour: overflows(each) ? "var(--bad)" : undefined }]}
            />
            {isAmbiguous(each) && <small>{each.function}</small>}
          </button>
        ))}
      </nav>
      <SpaceView job={job} compilation={compilation} space={space} />
    </>
  );
}

function SpaceView({ job, compilation, space }: { job: Job; compilation: number; space: Space }) {
  const chosen = space.buffers[numberParam("buffer") ?? -1];
  const whole = param("scale") ? param("scale") === "whole" : space.needed > space.capacity / 2;
  const below = param("below") === "ir" ? "ir" : "buffers";
  useMarks(() => sizeMarks(space), [space]);
  useBufferKeys(space, chosen);
  useKeys("View", [["d", "Buffers or IR", () => setParams({ below: below === "ir" ? null : "ir" })]]);
  return (
    <>
      {space.buffers.some(({ offsets }) => !offsets.length) && (
        <p class="banner warning">
          The compiler gave up before it placed these buffers, so they are only stacked here.
        </p>
      )}
      <Chart space={space} chosen={chosen} whole={whole} />
      <div class="pane below">
        <div class="bar">
          <Segmented
            label="View (d)"
            choices={{ buffers: "Buffers", ir: "IR" }}
            value={below}
            onChange={(view) => setParams({ below: view })}
          />
          <span class="spacer" />
          {!overflows(space) && (
            <Check checked={whole} onChange={(wanted) => setParams({ scale: wanted ? "whole" : "used" })}>
              Draw up to the capacity
            </Check>
          )}
          <a
            href={link(`/jobs/${job.id}/passes`, {
              compilation,
              pass: space.dump,
              view: "ir",
              lines: param("lines"),
              line: param("line"),
            })}
          >
            Open in Passes
          </a>
        </div>
        {below === "ir" ? (
          <LinkedIr
            job={job}
            compilation={compilation}
            pass={space.dump}
            usual={space.peak}
            movedBy={param("buffer")}
          />
        ) : (
          <Buffers space={space} chosen={chosen} />
        )}
      </div>
    </>
  );
}
