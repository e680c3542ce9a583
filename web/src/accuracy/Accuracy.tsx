import { isUnfinished, type Job, type Launch } from "../api/types";
import { useConfigurations } from "../job/configurations";
import { FindingCard } from "../job/Findings";
import { LinkedJobs } from "../job/linked";
import { progressOf } from "../job/wording";
import { titleOf } from "../profile/launches";
import { numberParam, setParams } from "../shell/router";
import { count } from "../ui/format";
import { Form, Labelled } from "../ui/forms";
import { Section } from "../ui/Section";
import { Empty, Waiting } from "../ui/states";
import { accuracyLink, inquire, mayInquire } from "./api";
import { BisectionReport } from "./Bisection";
import { VERDICTS } from "./figures";
import { Ask } from "./offers";
import { Report } from "./Report";

const MOST_CHOICES = 500;
const FLOATS = ["float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"];

/** Higher for a launch that is more worth opening first. */
const interest = ({ accuracy, bisected, culprit, tuning }: Launch) =>
  (culprit != null ? 4 : 0) + (accuracy ? Object.keys(VERDICTS).indexOf(accuracy) + 1 : +bisected) - +tuning;

export function AccuracyTab({ job }: { job: Job }) {
  const configOf = useConfigurations(job);
  if (isUnfinished(job)) return <Waiting>{progressOf(job)} The answers appear when the job has ended.</Waiting>;
  const ranked = job.launches.map((launch, place) => ({ launch, place }));
  ranked.sort((a, b) => interest(b.launch) - interest(a.launch));
  const place = numberParam("launch") ?? ranked[0]?.place ?? 0;
  const launch = job.launches[place];
  const choices = ranked.filter((each, rank) => rank < MOST_CHOICES || each.place === place);
  choices.sort((a, b) => a.place - b.place);
  const asked = job.settings.accuracy || job.settings.bisect;
  const caveats = job.findings.filter(
    ({ kind, severity }) => severity === "warning" && ["unchecked", "unsupported", "limit"].includes(kind),
  );
  const bisection = launch?.bisected && <BisectionReport job={job} launch={place} />;
  const worst = ranked[0];
  return (
    <>
      <div class="bar wraps">
        {choices.length > 0 && (
          <select
            class="launch-choice"
            aria-label="Launch"
            value={place}
            onChange={(event) => setParams({ launch: event.currentTarget.value })}
          >
            {choices.map((each) => (
              <option key={each.place} value={each.place}>
                {each.place}: {titleOf(each.launch, configOf(each.launch))}
                {each.launch.accuracy && `, ${VERDICTS[each.launch.accuracy].text}`}
              </option>
            ))}
          </select>
        )}
        <span class="spacer" />
        {mayInquire(job) && <Questions job={job} place={place} />}
      </div>
      <div class="page accuracy">
        {asked && job.settings.only_launch != null && job.launches.length > 1 && (
          <p class="banner warning">
            Only launch {job.settings.only_launch} was examined, of {count(job.launches.length, "launch", "launches")}.
          </p>
        )}
        {launch?.accuracy === "within-rounding" &&
          worst?.launch.accuracy &&
          worst.launch.accuracy !== "within-rounding" && (
            <p class={`banner ${VERDICTS[worst.launch.accuracy].tone}`}>
              <a href={accuracyLink(job.id, worst.place)}>
                Launch {worst.place} is {VERDICTS[worst.launch.accuracy].text}.
              </a>
            </p>
          )}
        {asked && caveats.slice(0, 20).map((each, rank) => <FindingCard key={rank} job={job} finding={each} />)}
        {launch?.accuracy ? (
          <Report key={place} job={job} launch={place}>
            {bisection}
          </Report>
        ) : (
          bisection
        )}
        {!launch?.accuracy && !launch?.bisected && (
          <Empty title={launch || job.settings.passes ? "Not examined" : "There is no such launch"}>
            Accuracy compares each output with the kernel's results in float64 and in its own types. Bisection finds the
            first pass that changes them. Each repeats this job, on the same compilations.
          </Empty>
        )}
        {launch?.accuracy && mayInquire(job) && <Tolerances job={job} />}
        <LinkedJobs job={job} />
      </div>
    </>
  );
}

/** A question covers every launch, unless its button names one. */
function Questions({ job, place }: { job: Job; place: number }) {
  const { accuracy, bisect, only_launch } = job.settings;
  const launch = job.launches[place];
  const isWhole = only_launch == null || job.launches.length < 2;
  const oneOfMany = job.launches.length > 1 ? launch : undefined;
  return (
    <>
      {!(accuracy && isWhole) && (
        <Ask job={job} inquiry={{ accuracy: true, bisect: bisect && isWhole }} look="primary">
          {accuracy ? "Check every launch" : "Check accuracy"}
        </Ask>
      )}
      {!(bisect && isWhole) && (
        <Ask job={job} inquiry={{ bisect: true, accuracy: accuracy && isWhole }}>
          {bisect ? "Bisect every launch" : "Bisect the passes"}
        </Ask>
      )}
      {oneOfMany && !oneOfMany.accuracy && (
        <Ask job={job} inquiry={{ accuracy: true, bisect: oneOfMany.bisected, only_launch: place }} look="quiet">
          {`Check launch ${place}`}
        </Ask>
      )}
      {oneOfMany && !oneOfMany.bisected && (
        <Ask job={job} inquiry={{ bisect: true, accuracy: !!oneOfMany.accuracy, only_launch: place }} look="quiet">
          {`Bisect launch ${place}`}
        </Ask>
      )}
    </>
  );
}

function Tolerances({ job }: { job: Job }) {
  const send = (field: (name: string) => string) => {
    const tolerance = { rtol: Number(field("rtol")), atol: field("atol") ? Number(field("atol")) : null };
    const tolerances = { ...job.settings.tolerances, [field("dtype")]: tolerance };
    return inquire(job, { accuracy: true, only_launch: job.settings.only_launch, tolerances });
  };
  return (
    <Section title="Other tolerances">
      <Form action="Check again" onSubmit={send}>
        <Labelled label="Outputs of type">
          <select name="dtype">
            {FLOATS.map((dtype) => (
              <option key={dtype}>{dtype}</option>
            ))}
          </select>
        </Labelled>
        <Labelled label="rtol">
          <input name="rtol" type="number" min={0} step="any" required />
        </Labelled>
        <Labelled label="atol">
          <input name="atol" type="number" min={0} step="any" placeholder="rtol × the median" />
        </Labelled>
      </Form>
    </Section>
  );
}
