import { share } from "../api/client";
import { isUnfinished, type Job, type Launch } from "../api/types";
import { FindingCard } from "../job/Findings";
import { progressOf } from "../job/wording";
import { workOf } from "../profile/launches";
import { numberParam, setParams } from "../shell/router";
import { Ago } from "../ui/controls";
import { Form, Labelled } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Section } from "../ui/Section";
import { Empty, Waiting } from "../ui/states";
import { accuracyLink, inquire, listLinked, mayInquire } from "./api";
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
  const only_launch = launch && place;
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
                {each.place}: {workOf(each.launch)}
                {each.launch.accuracy && `, ${VERDICTS[each.launch.accuracy].text}`}
              </option>
            ))}
          </select>
        )}
        <span class="spacer" />
        {mayInquire(job) && !launch?.accuracy && (
          <Ask job={job} inquiry={{ accuracy: true, bisect: !!launch?.bisected, only_launch }} look="primary">
            Check accuracy
          </Ask>
        )}
        {mayInquire(job) && !launch?.bisected && (
          <Ask job={job} inquiry={{ bisect: true, accuracy: !!launch?.accuracy, only_launch }}>
            Bisect the passes
          </Ask>
        )}
      </div>
      <div class="page accuracy">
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
        {launch?.accuracy && mayInquire(job) && <Tolerances job={job} launch={place} />}
        {!share && <Linked job={job} />}
      </div>
    </>
  );
}

function Tolerances({ job, launch }: { job: Job; launch: number }) {
  const send = (field: (name: string) => string) => {
    const tolerance = { rtol: Number(field("rtol")), atol: field("atol") ? Number(field("atol")) : null };
    const tolerances = { ...job.settings.tolerances, [field("dtype")]: tolerance };
    return inquire(job, { accuracy: true, only_launch: launch, tolerances });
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

function Linked({ job }: { job: Job }) {
  const linked = useLoad(() => listLinked(job.id), [job.id]).value ?? [];
  if (!linked.length) return null;
  return (
    <Section title="Linked jobs">
      {linked.map(({ id, name, person, created_at }) => (
        <p key={id}>
          <a href={accuracyLink(id)}>{name}</a>{" "}
          <span class="muted">
            {person} · <Ago time={created_at} />
          </span>
        </p>
      ))}
    </Section>
  );
}
