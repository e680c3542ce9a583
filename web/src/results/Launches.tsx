import { LaunchInquiries } from "../accuracy/offers";
import type { Job, Launch } from "../api/types";
import { isDebuggable } from "../debugger/api";
import { useConfigurations } from "../job/configurations";
import { estimateOf } from "../job/wording";
import { link } from "../shell/router";
import { microseconds, number } from "../ui/format";
import { Section } from "../ui/Section";
import { LongTable } from "../ui/tables";

export function Launches({ job }: { job: Job }) {
  const { launches } = job;
  const configOf = useConfigurations(job);
  const hasOutputs = launches.some(({ outputs }) => outputs.length);
  const isMeasured = launches.some(({ measured_us }) => measured_us != null);
  const isEstimated = launches.some(estimateOf);
  const times = [isMeasured && "Measured on the NPU", isEstimated && "Estimated on the chip"].filter(
    (title) => title !== false,
  );
  return (
    <Section title="Launches" note={number(launches.length)}>
      <LongTable
        items={launches}
        look="launches"
        titles={["#", "Kernel", "Grid", hasOutputs ? "Outputs" : "", "", ...times]}
      >
        {(launch, place) => (
          <tr key={place}>
            <td class="tight muted">{place}</td>
            <td>
              <Kernel job={job} launch={launch} />
              <p class="configuration">{configOf(launch)}</p>
            </td>
            <td class="tight">{launch.grid.join(" × ")}</td>
            <td>
              <Outputs job={job} launch={launch} />
            </td>
            <td class="inquiries">
              <LaunchInquiries job={job} launch={place} />
              {isDebuggable(job) && <a href={link(`/jobs/${job.id}/debugger`, { launch: place })}>Debug</a>}
            </td>
            {isMeasured && <td class="figure">{launch.measured_us != null && microseconds(launch.measured_us)}</td>}
            {isEstimated && (
              <td class="figure" title={launch.bottleneck ?? undefined}>
                {estimateOf(launch) && (
                  <a href={link(`/jobs/${job.id}/profile`, { launch: place })}>{estimateOf(launch)}</a>
                )}
              </td>
            )}
          </tr>
        )}
      </LongTable>
    </Section>
  );
}

const Kernel = ({ job, launch: { kernel, compilation, tuning, interpreted } }: { job: Job; launch: Launch }) => (
  <>
    <a class="kernel mono" href={link(`/jobs/${job.id}/passes`, { compilation })}>
      {kernel}
    </a>{" "}
    {tuning && <span class="badge">tuning</span>}
    {interpreted != null && (
      <a
        class="badge unbroken"
        title="The reference interpreter ran this dump. That is not instruction-level, and has no profile."
        href={link(`/jobs/${job.id}/passes`, { compilation, pass: interpreted })}
      >
        interpreted at pass {interpreted}
      </a>
    )}
  </>
);

const Outputs = ({ job, launch }: { job: Job; launch: Launch }) => (
  <>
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
  </>
);
