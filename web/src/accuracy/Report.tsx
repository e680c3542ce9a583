import type { ComponentChildren } from "preact";
import type { Job, Schemas } from "../api/types";
import { SourceLink } from "../job/Findings";
import { number } from "../ui/format";
import { useLoad } from "../ui/load";
import { Pending } from "../ui/states";
import { type LineMark, useMarks } from "../workbench/marks";
import { type Errors, type Output, readAccuracy } from "./api";
import { HeatMap, Histogram } from "./charts";
import { Elements } from "./Elements";
import { figure, VERDICTS, VerdictBadge } from "./figures";

const JUDGED = { simulator: "Simulator", npu: "NPU", reference: "After the passes" };
const nameOf = ({ value }: Schemas["NonFinite"]) => (value === "nan" ? "NaN" : "infinity");

/** `children` come between the verdict and the outputs. */
export function Report({ job, launch, children }: { job: Job; launch: number; children: ComponentChildren }) {
  const loading = useLoad(() => readAccuracy(job.id, launch), [job.id, launch]);
  const report = loading.value;
  const firsts = [report?.first_nan ?? [], report?.first_infinity ?? []].flat();
  useMarks(
    () =>
      firsts.flatMap((first) =>
        first.stack
          .slice(0, 1)
          .map((at): LineMark => ({ ...at, severity: "advice", message: `The first ${nameOf(first)}` })),
      ),
    [report],
  );
  if (!report) return <Pending of={loading} />;
  const { text, tone } = VERDICTS[report.verdict];
  const isAllWell =
    (job.settings.only_launch == null || job.launches.length === 1) &&
    job.launches.every(({ accuracy }) => !accuracy || accuracy === "within-rounding");
  return (
    <>
      <section class={`verdict ${tone}`} aria-label="Verdict">
        <h2>
          {text}
          {report.lost_at && (
            <>
              {" at "}
              <SourceLink at={report.lost_at} />
            </>
          )}
        </h2>
        <p>
          {report.message}
          {isAllWell &&
            job.status === "failed" &&
            " It computes what it says, so if a test of it fails, look at its formula and at the test's tolerance."}
        </p>
        {firsts.map((first) => (
          <p key={first.value}>
            The first {nameOf(first)} comes from <code>{first.operation}</code> in program {first.program}
            {first.stack[0] && (
              <>
                , at <SourceLink at={first.stack[0]} />
              </>
            )}
            .
          </p>
        ))}
      </section>
      {children}
      {report.outputs.map((output) => (
        <OutputReport key={output.name} job={job} launch={launch} output={output} />
      ))}
    </>
  );
}

function OutputReport({ job, launch, output }: { job: Job; launch: number; output: Output }) {
  const { name, dtype, shape, tolerance, result, own_precision } = output;
  const judged = JUDGED[job.settings.executor ?? "simulator"];
  const errors = result ?? own_precision;
  const row = (title: string, { outside, max_absolute, max_relative, max_ulps, mean_ulps }: Errors) => (
    <tr>
      <td>{title}</td>
      <td class={outside ? "figure problem" : "figure"}>
        {number(outside)} of {number(output.elements)}
      </td>
      {[max_absolute, max_relative, max_ulps, mean_ulps].map((value, place) => (
        <td key={place} class="mono figure">
          {figure(value)}
        </td>
      ))}
    </tr>
  );
  return (
    <section class="output-report" aria-label={name}>
      <h2>
        <code>{name}</code> <VerdictBadge verdict={output.verdict} />
        <span class="muted">
          {dtype}[{shape.join(", ")}] · rtol {figure(tolerance.rtol)} · atol {figure(tolerance.atol ?? 0)}
        </span>
      </h2>
      <table>
        <thead>
          <tr>
            <th>Against float64</th>
            {["Outside the tolerance", "Max absolute", "Max relative", "Max ULPs", "Mean ULPs"].map((title) => (
              <th key={title} class="figure">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {row("Own precision", own_precision)}
          {result && row(judged, result)}
        </tbody>
      </table>
      {errors.worst.length > 0 && (
        <>
          <div class="columns">
            <Histogram output={output} judged={judged} />
            <HeatMap output={output} errors={errors} />
          </div>
          <Elements
            job={job}
            launch={launch}
            name={name}
            elements={errors.worst}
            value={result ? judged : "Own precision"}
            own={result ? "Own precision" : undefined}
          />
        </>
      )}
    </section>
  );
}
