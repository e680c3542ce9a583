import type { Job, Schemas } from "../api/types";
import { link } from "../shell/router";
import { Meter } from "../ui/charts";
import { useFirst } from "../ui/controls";
import { bytes, largest, microseconds } from "../ui/format";
import { Section } from "../ui/Section";
import { Head } from "../ui/tables";

type Tuning = Schemas["Tuning"];

export function Autotune({ job, tunings }: { job: Job; tunings: Tuning[] }) {
  const [shown, more] = useFirst(tunings, 10);
  return (
    <div class="page">
      {shown.map((tuning, place) => (
        <Section key={place} title={tuning.kernel} note={tuning.key}>
          <Trials job={job} trials={tuning.trials} />
        </Section>
      ))}
      {more}
    </div>
  );
}

function Trials({ job, trials }: { job: Job; trials: Tuning["trials"] }) {
  const slowest = largest(trials.map(({ estimated_us }) => estimated_us ?? 0));
  const ranked = trials.toSorted((a, b) => (a.estimated_us ?? slowest + 1) - (b.estimated_us ?? slowest + 1));
  const tab = (id: string, query: Record<string, number>, text: string) => (
    <a href={link(`/jobs/${job.id}/${id}`, query)}>{text}</a>
  );
  return (
    <table class="trials">
      <Head titles={["Configuration", "UB", "Estimated time", ""]} />
      <tbody>
        {ranked.map(({ config, estimated_us, ub_bytes, compilation, profile, chosen }, place) => {
          const launch = profile == null ? -1 : job.launches.findIndex((each) => each.profile === profile);
          const time = estimated_us == null ? "did not compile" : microseconds(estimated_us);
          const size = ub_bytes == null ? "" : bytes(ub_bytes);
          return (
            <tr key={place}>
              <td class="mono breaks">
                {Object.entries(config)
                  .map(([name, value]) => `${name}=${value}`)
                  .join(", ")}{" "}
                {chosen && <span class="badge advice">chosen</span>}
              </td>
              <td class="figure">{compilation == null ? size : tab("memory", { compilation }, size)}</td>
              <td class="figure muted">{launch < 0 ? time : tab("profile", { launch }, time)}</td>
              <td>{estimated_us != null && <Meter parts={[{ share: estimated_us / slowest }]} />}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
