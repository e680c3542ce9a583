import type { Job, Schemas } from "../api/types";
import { spellConfig } from "../job/configurations";
import { link, type Query } from "../shell/router";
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

function outcomeOf(job: Job, { estimated_us, compilation }: Tuning["trials"][number]) {
  if (estimated_us != null) return microseconds(estimated_us);
  if (!job.compilations[compilation ?? -1]?.succeeded) return "did not compile";
  return job.settings.compile_only ? "compiled" : "not timed";
}

function Trials({ job, trials }: { job: Job; trials: Tuning["trials"] }) {
  const slowest = largest(trials.map(({ estimated_us }) => estimated_us ?? 0));
  const ranked = trials.toSorted((a, b) => (a.estimated_us ?? slowest + 1) - (b.estimated_us ?? slowest + 1));
  const tab = (id: string, query: Query, text: string) => <a href={link(`/jobs/${job.id}/${id}`, query)}>{text}</a>;
  return (
    <table class="trials">
      <Head titles={["Configuration", "UB", "Estimated time", ""]} />
      <tbody>
        {ranked.map((trial, place) => {
          const { config, estimated_us, ub_bytes, compilation, profile, chosen } = trial;
          const launch = job.launches.findIndex(
            (each) => profile != null && each.profile === profile && each.compilation === compilation,
          );
          const time = outcomeOf(job, trial);
          const size = ub_bytes == null ? "" : bytes(ub_bytes);
          return (
            <tr key={place}>
              <td class="mono breaks">
                {spellConfig(config)} {chosen && <span class="badge advice">chosen</span>}
              </td>
              <td class="figure">{compilation == null ? size : tab("memory", { compilation }, size)}</td>
              <td class="figure muted">{launch < 0 ? time : tab("profile", { launch, compilation }, time)}</td>
              <td>{estimated_us != null && <Meter parts={[{ share: estimated_us / slowest }]} />}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
