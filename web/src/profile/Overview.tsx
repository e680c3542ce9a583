import type { Job } from "../api/types";
import { FindingCard, SourceLink, SPEED_ADVICE } from "../job/Findings";
import { Meter } from "../ui/charts";
import { bytes, classes, count, largest, microseconds, number, percent } from "../ui/format";
import { Section } from "../ui/Section";
import { LongTable, Statistics } from "../ui/tables";
import { hasSelected, spell } from "../workbench/marks";
import { colourOf, PIPE_ORDER, PIPES, type Profile } from "./pipes";
import { Roofline } from "./Roofline";

export function Overview({ job, launch, profile }: { job: Job; launch: number; profile: Profile }) {
  const isAlike = (place?: number | null) => job.launches[place ?? -1]?.profile === job.launches[launch]?.profile;
  const advice = job.findings.filter((each) => SPEED_ADVICE.includes(each.kind) && isAlike(each.launch));
  const facts = {
    Programs: number(profile.programs),
    "Balance of cores": percent(profile.balance),
    "Vector lanes in use": profile.vector_lane_use != null && percent(profile.vector_lane_use),
    "GM traffic in L2": percent(profile.l2_hit_rate),
  };
  const moved = Object.entries(profile.bytes).map(([path, size]) => [path.replace(">", " to "), bytes(size)]);
  const measured = job.launches[launch]?.measured_us;
  return (
    <div class="page profile">
      <header>
        <h2>
          <b>{microseconds(profile.estimated_us)}</b> <span class="muted">estimated for {profile.target}</span>
        </h2>
        {measured != null && (
          <h2>
            <b>{microseconds(measured)}</b>{" "}
            <span class="muted">measured on the NPU. All that follows is estimated.</span>
          </h2>
        )}
        <p>{profile.bottleneck}</p>
        {profile.extrapolated && (
          <p class="muted">Some programs were too long to keep whole, so the figures are scaled from a part.</p>
        )}
      </header>
      {advice.length > 0 && (
        <Section title="Advice">
          {advice.map((finding, place) => (
            <FindingCard key={place} job={job} finding={finding} inProfile />
          ))}
        </Section>
      )}
      <div class="columns">
        <Section title="Pipes" note="share of the time busy">
          <table class="bare">
            <tbody>
              {PIPE_ORDER.filter((pipe) => pipe in profile.pipes).map((pipe) => (
                <tr key={pipe}>
                  <td class="tight mono">{pipe}</td>
                  <td class="tight muted">{PIPES[pipe].does}</td>
                  <td>
                    <Meter parts={[{ share: profile.pipes[pipe] ?? 0, colour: colourOf(pipe) }]} />
                  </td>
                  <td class="tight figure">{percent(profile.pipes[pipe] ?? 0)}</td>
                </tr>
              ))}
            </tbody>
          </table>
          <Statistics of={facts} />
        </Section>
        <Section title="Roofline">
          <Roofline roofline={profile.roofline} />
        </Section>
      </div>
      {profile.lines.length > 0 && (
        <Section title="Source lines" note="estimated cycles, summed over cores and pipes">
          <Lines profile={profile} />
        </Section>
      )}
      <div class="columns">
        <Section title="Cores" note="estimated time with a program">
          <Cores profile={profile} />
        </Section>
        <Section title="Bytes moved">
          <Statistics of={Object.fromEntries(moved)} />
        </Section>
      </div>
    </div>
  );
}

function Lines({ profile }: { profile: Profile }) {
  const most = largest(profile.lines.map(({ cycles }) => cycles));
  return (
    <LongTable items={profile.lines} look="rows figures" titles={["Line", "By pipe", "Share", "Busy", "Waiting"]}>
      {(line) => (
        <tr key={spell(line)} class={classes(hasSelected([line]) && "lit")}>
          <td class="tight">
            <SourceLink at={line} />
          </td>
          <td>
            <Meter
              parts={PIPE_ORDER.map((pipe) => {
                const cycles = line.pipes[pipe] ?? 0;
                return { share: cycles / most, colour: colourOf(pipe), title: `${pipe}: ${number(cycles)}` };
              })}
            />
          </td>
          <td class="tight">{percent(line.share)}</td>
          <td class="tight">{number(line.cycles)}</td>
          <td class="tight muted">{number(line.stall_cycles)}</td>
        </tr>
      )}
    </LongTable>
  );
}

function Cores({ profile: { cores, clock_mhz } }: { profile: Profile }) {
  const most = largest(
    cores.map(({ cycles }) => cycles),
    1,
  );
  const idle = cores.filter(({ programs }) => !programs).length;
  return (
    <>
      <div class="cores">
        {cores.map(({ name, programs, cycles }) => (
          <div key={name} title={`${name}: ${count(programs, "program")}, ${microseconds(cycles / clock_mhz)}`}>
            <div style={{ height: `${(100 * cycles) / most}%` }} />
          </div>
        ))}
      </div>
      <p class="muted">
        {count(cores.length, "core")}, {idle ? number(idle) : "none"} idle.
      </p>
    </>
  );
}
