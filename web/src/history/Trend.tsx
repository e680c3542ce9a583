// A kernel's estimated time over the jobs that the history lists.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { readJob } from "../api/results";
import { isUnfinished, type JobSummary } from "../api/types";
import { changeOf, launchesByWork } from "../profile/launches";
import { link, param, setParams } from "../shell/router";
import { ticks, useSize } from "../ui/charts";
import { day, largest, microseconds, significant } from "../ui/format";
import { useLoad } from "../ui/load";

const READ_AT_ONCE = 25;
const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [180, 56, 16, 20, 24];
const PIXELS_A_LABEL = 90;

type Point = { job: JobSummary; launch: number; time: number };
const commitOf = ({ labels, created_at }: JobSummary) => labels.commit?.slice(0, 8) ?? day(created_at);

/** A linked job repeats an old run, and so does the speed gate when it compiles a job again. */
const isNewRun = (job: JobSummary) => !isUnfinished(job) && !job.parent && !("recompiles" in job.labels);

/** `older` is the button that lists more jobs, if there are any. */
export function Trend({ jobs, kernel, older }: { jobs: JobSummary[]; kernel: string; older: ComponentChildren }) {
  const runs = jobs.filter(isNewRun);
  // A job that has ended keeps its launches, so each is read once however often the history refreshes.
  const [known] = useState(new Map<string, ReturnType<typeof launchesByWork>>());
  const learn = async ({ id }: JobSummary) => known.has(id) || known.set(id, launchesByWork(await readJob(id)));
  const loading = useLoad(async () => {
    for (let first = 0; first < runs.length; first += READ_AT_ONCE)
      await Promise.all(runs.slice(first, first + READ_AT_ONCE).map(learn));
    return true;
  }, [runs.map(({ id }) => id)]);

  const series = new Map<string, { work: string; points: Point[] }>();
  for (const job of runs) {
    for (const [work, { launch, place, microseconds: time }] of known.get(job.id) ?? []) {
      if (launch.kernel !== kernel) continue;
      const name = `${work} on ${job.target}`;
      series.set(name, { work, points: [{ job, launch: place, time }, ...(series.get(name)?.points ?? [])] });
    }
  }
  // The address may still name a launch of the kernel that was in the filter before.
  const wanted = param("work")?.startsWith(`${kernel}(`) ? param("work") : null;
  const [name, chosen] = [...series].find(([each, { work }]) => !wanted || wanted === each || wanted === work) ?? [];
  if (loading.error)
    return (
      <div class="banner error">
        <p>The times cannot be plotted. {loading.error.message}</p>
        <button type="button" onClick={loading.reload}>
          Try again
        </button>
      </div>
    );
  if (!chosen && !loading.value) return null;
  return (
    <section class="trend" aria-label="Trend">
      <div class="inline">
        <h2>Estimated µs</h2>
        {series.size > 0 && (
          <select
            aria-label="Launch"
            value={name ?? ""}
            onChange={(event) => setParams({ work: event.currentTarget.value })}
          >
            {!chosen && <option value="">Choose another launch</option>}
            {[...series.keys()].map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        )}
        <span class="facts muted">Oldest first. A point opens its profile, and a step compares its two jobs.</span>
      </div>
      {chosen ? (
        <Plot points={chosen.points} work={chosen.work} />
      ) : (
        <p class="breaks">
          No job listed below has an estimate for <code>{wanted ?? kernel}</code>. {older}
        </p>
      )}
    </section>
  );
}

function Plot({ points, work }: { points: Point[]; work: string }) {
  const { ref, width } = useSize<HTMLDivElement>();
  const most = 1.1 * largest(points.map(({ time }) => time)) || 1;
  const x = (place: number) => LEFT + ((width - LEFT - RIGHT) * (place + 0.5)) / points.length;
  const y = (time: number) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * time) / most;
  const every = Math.ceil((points.length * PIXELS_A_LABEL) / Math.max(1, width - LEFT - RIGHT));
  const step = ({ job, time }: Point, place: number) => {
    const before = points[place - 1];
    if (!before) return null;
    const ends = { x1: x(place - 1), y1: y(before.time), x2: x(place), y2: y(time) };
    return (
      <a key={job.id} href={link(`/compare/${before.job.id}/${job.id}`, { work })}>
        <title>{`${commitOf(before.job)} to ${commitOf(job)}: ${changeOf(before.time, time).text}`}</title>
        <line class="curve" {...ends} />
        <line stroke="transparent" stroke-width={12} {...ends} />
      </a>
    );
  };
  return (
    <div ref={ref}>
      {/* biome-ignore lint/a11y/noSvgWithoutTitle: its links have theirs */}
      <svg class="chart" width="100%" height={HEIGHT}>
        {ticks(0, most, 4).map((time) => (
          <g key={time} transform={`translate(0 ${y(time)})`}>
            <line class="grid" x1={LEFT} x2={width - RIGHT} />
            <text x={LEFT - 8} y={4} text-anchor="end">
              {significant(time)}
            </text>
          </g>
        ))}
        {points.map(step)}
        {points.map(({ job, launch, time }, place) => (
          <a key={job.id} href={link(`/jobs/${job.id}/profile`, { launch })}>
            <title>{`${commitOf(job)}: estimated ${microseconds(time)}\n${job.name} (${job.status})`}</title>
            <circle class={job.status === "passed" ? "" : "error"} cx={x(place)} cy={y(time)} r={5} />
            {(points.length - 1 - place) % every === 0 && (
              <g text-anchor="middle" transform={`translate(${x(place)})`}>
                <text class="strong" y={y(time) - 9}>
                  {significant(time)}
                </text>
                <text y={HEIGHT - 6}>{commitOf(job)}</text>
              </g>
            )}
          </a>
        ))}
      </svg>
    </div>
  );
}
