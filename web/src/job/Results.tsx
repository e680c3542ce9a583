import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { InquiryOffer, LaunchInquiries } from "../accuracy/offers";
import { isUnfinished, type Job } from "../api/types";
import { link } from "../shell/router";
import { StatusBadge, useFirst } from "../ui/controls";
import { bytes, count, microseconds, number, seconds } from "../ui/format";
import { Empty, Waiting } from "../ui/states";
import { Findings } from "./Findings";
import { hasTab } from "./tabs";

export function progressOf(job: Job): string {
  if (job.status === "running") return "Running…";
  return job.queue_position ? `Queued behind about ${count(job.queue_position, "job")}…` : "Waiting for a worker…";
}

export function Results({ job }: { job: Job }) {
  const { findings, stdout, tests, launches, compilations, labels } = job;
  if (![findings, stdout, tests, compilations].some(({ length }) => length)) {
    if (isUnfinished(job)) return <Waiting>{progressOf(job)}</Waiting>;
    return <Empty title="No results">The job ended before it compiled or printed anything.</Empty>;
  }
  const outcomes = (["failed", "passed", "skipped"] as const).flatMap((outcome) => {
    const size = tests.filter((test) => test.outcome === outcome).length;
    return size ? `${number(size)} ${outcome}` : [];
  });
  return (
    <div class="page results">
      <InquiryOffer job={job} />
      {findings.length > 0 && (
        <Section title="Findings" note={number(findings.length)}>
          <Findings job={job} />
        </Section>
      )}
      {tests.length > 0 && (
        <Section title="Tests" note={outcomes.join(", ")}>
          <Tests job={job} />
        </Section>
      )}
      {stdout && (
        <Section title="Output">
          <Output text={stdout} following={isUnfinished(job)} />
        </Section>
      )}
      {launches.length > 0 && (
        <Section title="Launches" note={number(launches.length)}>
          <Launches job={job} />
        </Section>
      )}
      {compilations.length > 0 && (
        <Section
          title="Compilations"
          note={[number(compilations.length), compilations[0]?.toolchain].filter(Boolean).join(" · toolchain ")}
        >
          <Compilations job={job} />
        </Section>
      )}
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

export const Section = ({ title, note, children }: { title: string; note?: string; children: ComponentChildren }) => (
  <section aria-label={title}>
    <h2>
      {title} <span class="muted">{note}</span>
    </h2>
    {children}
  </section>
);

const SHOWN_CHARACTERS = 100_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours start with Escape
const COLOURS = /\x1b\[[\d;]*m/g;

function Output({ text, following }: { text: string; following: boolean }) {
  const box = useRef<HTMLPreElement>(null);
  const atEnd = useRef(following);
  const [whole, setWhole] = useState(false);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  const scrolled = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    atEnd.current = scrollHeight - scrollTop - clientHeight < 20;
  };
  return (
    <>
      {!whole && text.length > SHOWN_CHARACTERS && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show the {number(text.length - SHOWN_CHARACTERS)} characters before these
        </button>
      )}
      <pre class="output" ref={box} onScroll={scrolled}>
        {(whole ? text : text.slice(-SHOWN_CHARACTERS)).replace(COLOURS, "").replace(/^\n+/, "")}
      </pre>
    </>
  );
}

function Tests({ job }: { job: Job }) {
  const failedFirst = job.tests.toSorted((a, b) => Number(b.outcome === "failed") - Number(a.outcome === "failed"));
  const [shown, more] = useFirst(failedFirst, 12);
  return (
    <>
      <table>
        <tbody>
          {shown.map((test) => (
            <tr key={test.name}>
              <td class="tight">
                <StatusBadge status={test.outcome} />
              </td>
              <td class="mono breaks">
                {test.message ? (
                  <details>
                    <summary>{test.name}</summary>
                    <pre>{test.message}</pre>
                  </details>
                ) : (
                  test.name
                )}
              </td>
              <td class="figure muted">{seconds(test.seconds)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

export const Head = ({ titles }: { titles: string[] }) => (
  <thead>
    <tr>
      {titles.map((title) => (
        <th key={title}>{title}</th>
      ))}
    </tr>
  </thead>
);

const passesOf = (job: Job, compilation: number) => link(`/jobs/${job.id}/passes`, { compilation });

export const estimateOf = ({ estimated_us }: Job["launches"][number]) =>
  estimated_us == null ? "" : microseconds(estimated_us);

function Launches({ job }: { job: Job }) {
  const [shown, more] = useFirst(job.launches, 12);
  const isMeasured = job.launches.some(({ measured_us }) => measured_us != null);
  return (
    <>
      <table>
        <Head
          titles={[
            "#",
            "Kernel",
            "Grid",
            job.launches.some(({ outputs }) => outputs.length) ? "Outputs" : "",
            " ",
            ...(isMeasured ? ["Measured"] : []),
            "Estimated on the chip",
          ]}
        />
        <tbody>
          {shown.map((launch, place) => (
            <tr key={place}>
              <td class="tight muted">{place}</td>
              <td class="mono breaks">
                <a href={passesOf(job, launch.compilation)}>{launch.kernel}</a>{" "}
                {launch.tuning && <span class="badge">tuning</span>}
                {launch.interpreted != null && (
                  <a
                    class="badge unbroken"
                    title="The reference interpreter ran this dump. That is not instruction-level, and has no profile."
                    href={link(`/jobs/${job.id}/passes`, { compilation: launch.compilation, pass: launch.interpreted })}
                  >
                    interpreted at pass {launch.interpreted}
                  </a>
                )}
              </td>
              <td class="tight">{launch.grid.join(" × ")}</td>
              <td>
                {launch.outputs.map(({ name, dtype, shape, artifact, matches }) => (
                  <p key={name}>
                    <a class="mono" href={link(`/jobs/${job.id}/artifacts`, { file: artifact })}>
                      {name}
                    </a>{" "}
                    <span class={matches === false ? "problem" : "muted"}>
                      {dtype}[{shape.join(", ")}] {matches == null ? "unchecked" : matches ? "matches" : "differs"}
                    </span>
                  </p>
                ))}
              </td>
              <td class="tight">
                <LaunchInquiries job={job} launch={place} />
                {hasTab("debugger", job) && <a href={link(`/jobs/${job.id}/debugger`, { launch: place })}>Debug</a>}
              </td>
              {isMeasured && <td>{launch.measured_us != null && microseconds(launch.measured_us)}</td>}
              <td class="figure" title={launch.bottleneck ?? undefined}>
                <a href={link(`/jobs/${job.id}/profile`, { launch: place })}>{estimateOf(launch)}</a>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

export const memoryOf = ({ memory }: Job["compilations"][number]) =>
  Object.entries(memory)
    .map(([space, size]) => `${space} ${bytes(size)}`)
    .join(" · ");

function Binary({ job, place, compilation }: { job: Job; place: number; compilation: Job["compilations"][number] }) {
  const { binary, binary_note } = compilation;
  if (binary === "npu")
    return (
      <a class="mono" href={link(`/jobs/${job.id}/artifacts`, { file: `compilations/${place}/kernel.o` })}>
        kernel.o
      </a>
    );
  const text = binary ? "simulator code only" : "none";
  if (!binary_note) return <span class="muted">{text}</span>;
  return (
    <details>
      <summary class="muted">{text}</summary>
      <pre class="breaks">{binary_note}</pre>
    </details>
  );
}

function Compilations({ job }: { job: Job }) {
  const [shown, more] = useFirst(job.compilations, 12);
  return (
    <>
      <table>
        <Head titles={["#", "Kernel", "On-chip memory", "Binary", "Compiled in"]} />
        <tbody>
          {shown.map((compilation, place) => (
            <tr key={place}>
              <td class="tight muted">{place}</td>
              <td class="mono breaks">
                <a href={passesOf(job, place)}>{compilation.kernel}</a>{" "}
                {!compilation.succeeded && <StatusBadge status="failed" />}
              </td>
              <td>
                <a href={link(`/jobs/${job.id}/memory`, { compilation: place })}>{memoryOf(compilation)}</a>
              </td>
              <td>
                <Binary job={job} place={place} compilation={compilation} />
              </td>
              <td class="figure muted">{compilation.cached ? "cached" : seconds(compilation.seconds)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
