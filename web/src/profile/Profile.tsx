import { api, body, hasStatus, jobUrl, share } from "../api/client";
import { listPasses, readProfile } from "../api/results";
import { isUnfinished, type Job, type Launch } from "../api/types";
import { useConfigurations, useTunings } from "../job/configurations";
import { estimateOf, progressOf } from "../job/wording";
import { LinkedIr } from "../passes/LinkedIr";
import { useKeys } from "../shell/keys";
import { link, numberParam, param, setParams } from "../shell/router";
import { Segmented } from "../ui/controls";
import { microseconds, number, percent } from "../ui/format";
import { Icon, IconButton } from "../ui/Icon";
import { useLoad } from "../ui/load";
import { Empty, Pending, Waiting } from "../ui/states";
import { type LineMark, useMarks } from "../workbench/marks";
import { Autotune } from "./Autotune";
import { Instructions } from "./Instructions";
import { titleOf, workOf } from "./launches";
import { Overview } from "./Overview";
import { chosenInstruction, type Profile } from "./pipes";
import { Timeline } from "./Timeline";

const VIEWS = { overview: "Overview", timeline: "Timeline", instructions: "Instructions" };

export function ProfileTab({ job }: { job: Job }) {
  if (isUnfinished(job)) return <Waiting>{progressOf(job)} Profiles appear when the job has ended.</Waiting>;
  return <Profiles job={job} />;
}

function whyNoProfile({ settings, launches }: Job, launch?: Launch): string {
  if (!settings.profile) return "This job ran without estimates. Tick Estimate time under Options, and run it again.";
  if (settings.compile_only) return "This job only compiled. A profile comes from running the kernel.";
  if (!launches.length) return "No kernel was launched. The results may say why.";
  if (!launch) return "The job has no such launch.";
  if (launch.measured_us != null)
    return `This launch ran on a device, in ${microseconds(launch.measured_us)}. Profiles come from the simulator.`;
  if (launch.interpreted != null)
    return "The reference interpreter ran this launch, and knows no instructions to time.";
  if (launch.estimated_us == null) return "This launch was not timed. The results say what stopped it.";
  return `A job keeps only so many profiles. This launch is estimated at ${estimateOf(launch)}. ${launch.bottleneck}`;
}

function Profiles({ job }: { job: Job }) {
  const tunings = useTunings(job);
  const configOf = useConfigurations(job);
  // Launches that did the same share a profile. The autotuner's trials come last, so that a real launch stands for it.
  const ranked = job.launches
    .map((launch, place) => ({ launch, place }))
    .filter(({ launch }) => launch.profile != null)
    .sort(({ launch: a }, { launch: b }) => +a.tuning - +b.tuning || (b.estimated_us ?? 0) - (a.estimated_us ?? 0));
  const place = numberParam("launch") ?? ranked[0]?.place ?? 0;
  const launch = job.launches[place];
  const listed = new Set<Launch["profile"]>();
  const choices = ranked.filter((each) => {
    const isFirst = !listed.has(each.launch.profile);
    listed.add(each.launch.profile);
    return isFirst || each.place === place;
  });

  const views: Record<string, string> = tunings.length ? { ...VIEWS, autotune: "Autotune" } : VIEWS;
  const names = Object.keys(views);
  const view = names.find((name) => name === param("view")) ?? (choices.length ? "overview" : "autotune");
  useKeys("Profile", [["d", "Next view", () => setParams({ view: names[(names.indexOf(view) + 1) % names.length] })]]);
  const absent = <Empty title="No profile">{whyNoProfile(job, launch)}</Empty>;
  if (!choices.length && !tunings.length) return absent;

  const choose = (chosen: string) => {
    const compilation = job.launches[Number(chosen)]?.compilation;
    setParams({ launch: chosen, compilation, instruction: null, cycles: null, lines: null });
  };
  const download = (path: string, text: string, title: string) => (
    <a class="button quiet" download href={jobUrl(job.id, `profiles/${launch?.profile}/${path}`)} title={title}>
      <Icon name="download" /> {text}
    </a>
  );
  return (
    <>
      <div class="bar wraps">
        <Segmented label="View (d)" choices={views} value={view} onChange={(chosen) => setParams({ view: chosen })} />
        {view !== "autotune" && choices.length > 0 && (
          <select
            class="launch-choice"
            aria-label="Launch"
            value={place}
            onChange={(event) => choose(event.currentTarget.value)}
          >
            {choices.map((each) => (
              <option key={each.place} value={each.place}>
                {each.place}: {titleOf(each.launch, configOf(each.launch))}, estimated {estimateOf(each.launch)}
              </option>
            ))}
          </select>
        )}
        <span class="spacer" />
        {view !== "autotune" && launch?.profile != null && (
          <span class="links">
            {!share && (
              <a
                class="button quiet"
                title="This kernel's estimated time in earlier and later jobs"
                href={link("/history", {
                  kernel: launch.kernel,
                  project: job.project,
                  target: job.target,
                  work: workOf(launch),
                })}
              >
                Trend
              </a>
            )}
            {download("trace", "Trace", "A Chrome trace, for Perfetto")}
            {download("msprof", "CSV", "The CSV files of msprof op")}
          </span>
        )}
      </div>
      {view === "autotune" ? (
        <Autotune job={job} tunings={tunings} />
      ) : launch?.profile == null ? (
        absent
      ) : (
        <OneProfile key={place} job={job} place={place} launch={launch} id={launch.profile} view={view} />
      )}
    </>
  );
}

const heatMarks = ({ lines }: Profile): LineMark[] =>
  lines
    .filter(({ cycles }) => cycles > 0)
    .map(({ file, line, share, cycles, stall_cycles }) => ({
      file,
      line,
      figure: share ? percent(share) : "<1%",
      heat: share / (lines[0]?.share || 1),
      hint: `Estimated: ${number(cycles)} cycles busy, and ${number(stall_cycles)} waiting`,
    }));

function OneProfile(props: { job: Job; place: number; launch: Launch; id: number; view: string }) {
  const { job, place, launch, id, view } = props;
  const loading = useLoad(() => readProfile(job.id, id), []);
  const profile = loading.value;
  useMarks(() => (profile ? heatMarks(profile) : []), [profile]);
  if (!profile) return <Pending of={loading} />;
  if (view === "overview") return <Overview job={job} launch={place} profile={profile} />;
  return (
    <>
      {view === "timeline" ? <Sample job={job} id={id} profile={profile} /> : <Instructions profile={profile} />}
      {(param("line") || chosenInstruction(profile)) && (
        <FinalIr job={job} compilation={launch.compilation} profile={profile} />
      )}
    </>
  );
}

function Sample({ job, id, profile }: { job: Job; id: number; profile: Profile }) {
  const path = { job_id: job.id, profile: id };
  const loading = useLoad(
    () => body(api.GET("/api/v1/jobs/{job_id}/profiles/{profile}/timeline", { params: { path } })),
    [],
  );
  if (hasStatus(loading.error, 404))
    return <Empty title="No timeline">The job kept none for this launch. Run the launch in a job of its own.</Empty>;
  return loading.value ? <Timeline profile={profile} timeline={loading.value} /> : <Pending of={loading} />;
}

function FinalIr({ job, compilation, profile }: { job: Job; compilation: number; profile: Profile }) {
  const passes = useLoad(() => listPasses(job.id, compilation), []);
  const pass = passes.value?.findLast(({ stage }) => stage === "final")?.index;
  const chosen = chosenInstruction(profile);
  const close = () => setParams({ line: null, instruction: null, lines: null });
  return (
    <section class="pane below" aria-label="Final IR">
      <div class="bar">
        <h2>Final IR</h2>
        <span class="facts muted mono">{[param("line"), chosen?.name].filter(Boolean).join(" · ")}</span>
        <span class="spacer" />
        <a href={link(`/jobs/${job.id}/passes`, { compilation, pass, view: "ir", line: param("line") })}>
          Open in Passes
        </a>
        <IconButton icon="close" label="Close the IR" onClick={close} />
      </div>
      {!passes.value ? (
        <Pending of={passes} />
      ) : pass === undefined ? (
        <Empty title="The final IR was not kept" />
      ) : (
        <LinkedIr
          job={job}
          compilation={compilation}
          pass={pass}
          narrowTo={chosen?.operation}
          movedBy={param("instruction")}
        />
      )}
    </section>
  );
}
