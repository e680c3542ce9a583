import { isUnfinished, type Job } from "../api/types";
import { FindingCard } from "../job/Findings";
import { link } from "../shell/router";
import { count } from "../ui/format";
import { useLoad } from "../ui/load";
import { Pending } from "../ui/states";
import { type Bisection, readBisection } from "./api";
import { Elements } from "./Elements";

const toneOf = ({ culprit, changes, last_good }: Bisection) =>
  culprit != null || changes?.length ? "error" : last_good == null ? "warning" : "agrees";

export const passLink = (job: Job, launch: number, pass: number) =>
  link(`/jobs/${job.id}/passes`, { compilation: job.launches[launch]?.compilation, pass });

export function BisectionReport({ job, launch }: { job: Job; launch: number }) {
  const loading = useLoad(() => readBisection(job.id, launch), [job.id, launch]);
  const report = loading.value;
  if (!report) return <Pending of={loading} />;
  const skipped = report.trials.filter(({ outcome }) => outcome === "cannot-run");
  return (
    <section class="output-report" aria-label="Bisection">
      <div class={`verdict ${toneOf(report)}`}>
        <h2>{report.culprit == null ? "No pass is blamed" : "A pass changes the result"}</h2>
        <p>
          {report.message} {report.culprit != null && <a href={passLink(job, launch, report.culprit)}>Show its diff</a>}
        </p>
      </div>
      <p class="trials-run">
        {report.trials.map(
          ({ index, name, outcome }) =>
            outcome !== "cannot-run" && (
              <a
                key={index}
                class={`badge ${outcome === "agrees" ? "agrees" : "error"}`}
                href={passLink(job, launch, index)}
              >
                {index} {name}: {outcome}
              </a>
            ),
        )}
      </p>
      {skipped.length > 0 && (
        <details>
          <summary class="muted">The interpreter cannot run {count(skipped.length, "dump")}</summary>
          {skipped.map(({ index, name, lacks }) => (
            <p key={index} class="breaks">
              <a href={passLink(job, launch, index)}>
                {index} {name}
              </a>
              : {lacks}
            </p>
          ))}
        </details>
      )}
      <Changes job={job} launch={launch} report={report} />
    </section>
  );
}

function Changes({ job, launch, report }: { job: Job; launch: number; report: Bisection }) {
  return (
    <>
      {report.fault && <FindingCard job={job} finding={report.fault} />}
      {report.changes?.map(({ name, count: changed, elements }) => (
        <div key={name}>
          <h3>
            {count(changed, "element")} of <code>{name}</code> changed
          </h3>
          <Elements
            job={job}
            launch={launch}
            name={name}
            elements={elements}
            value={report.culprit == null ? "The launch" : "After the pass"}
            own="First dump"
          />
        </div>
      ))}
    </>
  );
}

/** The first launch whose bisection blames a pass, or -1. */
const launchBlaming = (job: Job, compilation: number, pass: number) =>
  job.launches.findIndex((launch) => launch.compilation === compilation && launch.culprit === pass);

/** Above the diff of a pass that a bisection blames: the values that it changed. */
export function BisectionNote({ job, compilation, pass }: { job: Job; compilation: number; pass: number }) {
  const launch = isUnfinished(job) ? -1 : launchBlaming(job, compilation, pass);
  const report = useLoad(async () => (launch < 0 ? null : readBisection(job.id, launch)), [job.id, launch]).value;
  if (!report) return null;
  return (
    <details open class="blame error">
      <summary>
        Launch {launch}: {report.message}
      </summary>
      <div>
        <Changes job={job} launch={launch} report={report} />
      </div>
    </details>
  );
}
