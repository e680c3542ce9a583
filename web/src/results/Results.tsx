import { InquiryOffer } from "../accuracy/offers";
import { isUnfinished, type Job } from "../api/types";
import { Findings } from "../job/Findings";
import { LinkedJobs } from "../job/linked";
import { progressOf } from "../job/wording";
import { number } from "../ui/format";
import { Section } from "../ui/Section";
import { Empty, Waiting } from "../ui/states";
import { Compilations } from "./Compilations";
import { Launches } from "./Launches";
import { Output } from "./Output";
import { Packages } from "./Packages";
import { Tests } from "./Tests";

export function Results({ job }: { job: Job }) {
  const { findings, stdout, tests, launches, compilations, labels } = job;
  if (![findings, stdout, tests, compilations].some(({ length }) => length)) {
    if (isUnfinished(job)) return <Waiting>{progressOf(job)}</Waiting>;
    return <Empty title="No results">The job ended before it compiled or printed anything.</Empty>;
  }
  return (
    <div class="page">
      <InquiryOffer job={job} />
      {findings.length > 0 && (
        <Section title="Findings" note={number(findings.length)}>
          <Findings job={job} />
        </Section>
      )}
      {tests.length > 0 && <Tests job={job} />}
      {stdout && (
        <Section title="Output">
          <Output text={stdout} following={isUnfinished(job)} />
        </Section>
      )}
      {launches.length > 0 && <Launches job={job} />}
      {compilations.length > 0 && <Compilations job={job} />}
      <Packages job={job} />
      <LinkedJobs job={job} />
      {Object.keys(labels).length > 0 && (
        <Section title="Labels">
          {Object.entries(labels).map((pair) => (
            <span key={pair[0]} class="badge">
              {pair.join("=")}
            </span>
          ))}
        </Section>
      )}
      {isUnfinished(job) && (
        <p class="inline muted">
          <span class="spinner" /> {progressOf(job)}
        </p>
      )}
    </div>
  );
}
