import { useEffect, useRef } from "preact/hooks";
import type { Job } from "../api/types";
import { useConfigurations } from "../job/configurations";
import { type Binding, useKeys } from "../shell/keys";
import { link, numberParam, param, setParams } from "../shell/router";
import { Segmented, useCurrentInView } from "../ui/controls";
import { classes, number } from "../ui/format";
import { useLoad } from "../ui/load";
import { Pending } from "../ui/states";
import { attempt } from "../ui/Toast";
import { selectLine, useMarks } from "../workbench/marks";
import { type Move, readStop, type Stop, type Summary } from "./api";
import { Breakpoints, breakpoints } from "./Breakpoints";
import { State } from "./State";
import { Tile } from "./Tile";

const MOVES: [move: Move, label: string, key: string, help: string][] = [
  ["continue", "Continue", "c", "Run to a breakpoint"],
  ["next", "Next", "n", "Next line of the kernel"],
  ["step", "Step", "i", "Next line, into calls"],
  ["nexti", "Op", "x", "Next operation of the IR"],
];
const back = (move: Move) => `reverse-${move}` as Move;
const goTo = (at: number, core?: number) => setParams({ at, core, step: null });
const placeInAddress = () => ({ at: numberParam("at"), core: numberParam("core"), step: numberParam("step") });

export function Session({ job, summary }: { job: Job; summary: Summary }) {
  const place = placeInAddress();
  // A move's answer is the next stop, which then needs no request of its own.
  const moved = useRef<Stop | null>(null);
  const loading = useLoad(async () => {
    const known = moved.current;
    return known && known.at === place.at && known.core === place.core ? known : readStop(job.id, place);
  }, [place]);
  const stop = loading.latest;

  // Each move starts where the one before it ends, however fast the keys come.
  const queue = useRef({ last: Promise.resolve<unknown>(null), waiting: 0 }).current;
  const go = (move: Move) => {
    if (queue.waiting > 8) return;
    queue.waiting++;
    const ask = async () => {
      moved.current = await readStop(job.id, { ...placeInAddress(), move, breakpoint: breakpoints() });
      goTo(moved.current.at, moved.current.core);
      loading.reload();
    };
    queue.last = queue.last.then(() => attempt(ask)).then(() => queue.waiting--);
  };
  useKeys("Debugger", [
    ...MOVES.flatMap(([move, , key, help]): Binding[] => [
      [key, help, () => go(move)],
      [key.toUpperCase(), "The same, backwards", () => go(back(move))],
    ]),
    ["f", "Finish this line", () => go("finish")],
    ["j", "Next instruction", () => go("stepi")],
    ["k", "Previous instruction", () => go("reverse-stepi")],
  ]);
  useMarks(
    () => (stop?.stack ?? []).map((line, depth) => ({ ...line, figure: depth ? "▷" : "▶", hint: "Stopped here" })),
    [stop],
  );
  useEffect(() => stop && selectLine(stop.stack[0] ?? null), [stop]);
  const list = useCurrentInView<HTMLDivElement>(stop);
  const config = useConfigurations(job)(job.launches[summary.launch] ?? -1);
  if (!stop) return <Pending of={loading} />;

  const part = summary.instructions < summary.total && ` of ${number(summary.total)}`;
  return (
    <div class="pane debugger" aria-busy={!loading.value} data-step={stop.instruction.step}>
      <div class="bar wraps">
        {MOVES.map(([move, label, key, help]) => (
          <span key={move} class="move">
            <button
              type="button"
              aria-label={`Reverse ${label.toLowerCase()}`}
              title={`${help}, backwards (${key.toUpperCase()})`}
              onClick={() => go(back(move))}
            >
              ‹
            </button>
            <button type="button" title={`${help} (${key})`} onClick={() => go(move)}>
              {label}
            </button>
          </span>
        ))}
        <button type="button" title="Finish this line (f)" onClick={() => go("finish")}>
          Finish
        </button>
        {summary.cores.length > 1 && (
          <Segmented
            label="Core"
            choices={Object.fromEntries(summary.cores.map((name, core) => [String(core), name.replace(" core", "")]))}
            value={String(stop.core)}
            onChange={(core) => goTo(stop.at, Number(core))}
          />
        )}
        <input
          type="range"
          aria-label="Position"
          max={summary.instructions - 1}
          value={stop.at}
          onChange={({ currentTarget }) => {
            goTo(currentTarget.valueAsNumber);
            currentTarget.blur();
          }}
        />
      </div>
      <div class="with-list">
        <aside>
          <div class="list" ref={list}>
            {stop.listing.map((each) => (
              <button
                type="button"
                key={each.at}
                aria-current={each.at === stop.instruction.at}
                onClick={() => goTo(each.at)}
              >
                <span class="index">{each.step}</span>
                <span class={classes("name", each.pipe === "S" && "muted")}>{each.name}</span>
                <small>{each.line?.line}</small>
              </button>
            ))}
          </div>
          <Breakpoints job={job} stop={stop} summary={summary} goTo={goTo} />
        </aside>
        <div class="pane">
          <State stop={stop} summary={summary} />
          <Tile job={job} stop={stop} expression={param("print") ?? stop.suggested ?? ""} />
        </div>
      </div>
      <footer class="bar">
        <span class="facts">
          {summary.kernel}
          {config && ` [${config}]`}, launch {summary.launch}, program {summary.program}: {number(summary.instructions)}
          {part} instructions
        </span>
        <span class="spacer" />
        <span role="status">{stop.reason}</span>
        <a href={link(`/jobs/${job.id}/debugger`, { launch: summary.launch, program: summary.program + 1 })}>
          Another program
        </a>
      </footer>
    </div>
  );
}
