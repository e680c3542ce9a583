// How estimated times changed between two jobs: by kernel, and for one kernel by source line.
import { diffSource, readProfile } from "../api/results";
import type { Change, Job, Launch, SourceLine } from "../api/types";
import { changeOf, launchesByWork } from "../profile/launches";
import { link, param, setParams } from "../shell/router";
import { microseconds, number } from "../ui/format";
import { useLoad } from "../ui/load";
import { Section } from "../ui/Section";
import { Pending } from "../ui/states";
import { LongTable } from "../ui/tables";
import { spell } from "../workbench/marks";

type Ran = { job: Job; launch: Launch };
type Row = { text?: string; before?: SourceLine & { cycles: number }; after?: SourceLine & { cycles: number } };

export function Speed({ before, after }: { before: Job; after: Job }) {
  const [old, now] = [launchesByWork(before), launchesByWork(after)];
  const rows = [...new Set([...now.keys(), ...old.keys()])].map((work) => {
    const [a, b] = [old.get(work), now.get(work)];
    return { work, a, b, moved: a && b ? Math.abs(b.microseconds - a.microseconds) : -1 };
  });
  rows.sort((x, y) => y.moved - x.moved);
  if (!rows.length) return null;
  const chosen = rows.find(({ work }) => work === param("work")) ?? rows[0];
  const time = (job: Job, side: (typeof rows)[number]["a"]) =>
    side ? (
      <a href={link(`/jobs/${job.id}/profile`, { launch: side.place })}>{microseconds(side.microseconds)}</a>
    ) : (
      <span class="muted">none</span>
    );
  return (
    <>
      <Section title="Estimated time">
        <LongTable items={rows} look="rows figures speed" titles={["Kernel", "Before", "After", "Change"]}>
          {({ work, a, b }) => {
            const change = a && b && changeOf(a.microseconds, b.microseconds);
            return (
              <tr key={work} aria-current={rows.length > 1 && work === chosen?.work}>
                <td class="breaks">
                  <button type="button" class="link mono" onClick={() => setParams({ work })}>
                    {work}
                  </button>
                </td>
                <td>{time(before, a)}</td>
                <td>{time(after, b)}</td>
                <td class={change?.look ?? "muted"}>{change?.text}</td>
              </tr>
            );
          }}
        </LongTable>
      </Section>
      {chosen?.a?.launch.profile != null && chosen.b?.launch.profile != null && (
        <Section title="Estimated cycles by line" note={`of ${chosen.b.launch.kernel}, summed over cores and pipes`}>
          <Lines
            key={chosen.work}
            before={{ job: before, launch: chosen.a.launch }}
            after={{ job: after, launch: chosen.b.launch }}
          />
        </Section>
      )}
    </>
  );
}

/** Where a line went. Rewritten lines are paired in order if as many replace them; else they have no counterpart. */
function follow(changes: Change[], line: number): number | undefined {
  const change = changes.findLast(({ before_start }) => before_start < line);
  if (!change) return line;
  const { before_start, before_end, after_start, after_end } = change;
  const isKept = line > before_end || before_end - before_start === after_end - after_start;
  return isKept ? line + after_end - before_end : undefined;
}

async function pairLines(before: Ran, after: Ran): Promise<Row[]> {
  const linesOf = async ({ job, launch }: Ran) => (await readProfile(job.id, launch.profile ?? 0)).lines;
  const [old, now] = await Promise.all([linesOf(before), linesOf(after)]);
  const rows: Row[] = now.map((line) => ({ after: line }));
  for (const file of new Set(old.map((line) => line.file))) {
    const renamed = file === before.job.settings.entry && !after.job.files.includes(file);
    const name = (renamed && after.job.settings.entry) || file;
    const inBoth = before.job.files.includes(file) && after.job.files.includes(name);
    const diff = inBoth ? await diffSource(after.job.id, name, before.job.id, file) : undefined;
    const [oldText, newText] = [diff?.before.ir.split("\n"), diff?.after.ir.split("\n")];
    for (const row of rows) if (row.after?.file === name) row.text = newText?.[row.after.line - 1];
    for (const line of old.filter((each) => each.file === file)) {
      const target = follow(diff?.changes ?? [], line.line);
      const row = rows.find((each) => each.after?.file === name && each.after.line === target);
      if (row) row.before = line;
      else rows.push({ before: line, text: oldText?.[line.line - 1] });
    }
  }
  return rows.sort((a, b) => Math.abs(riseOf(b)) - Math.abs(riseOf(a)));
}

const riseOf = ({ before, after }: Row) => (after?.cycles ?? 0) - (before?.cycles ?? 0);

function Lines({ before, after }: { before: Ran; after: Ran }) {
  const loading = useLoad(() => pairLines(before, after), []);
  if (!loading.value) return <Pending of={loading} />;
  const changed = loading.value.filter(riseOf);
  if (!changed.length) return <p class="muted">Every line costs the same in both.</p>;
  return (
    <LongTable items={changed} look="figures speed" titles={["Line", "", "Before", "After", "Change"]}>
      {(row, place) => {
        const [{ job, launch }, line] = [row.after ? after : before, spell((row.after ?? row.before) as SourceLine)];
        const rise = riseOf(row);
        return (
          <tr key={place}>
            <td class="tight mono">
              <a href={link(`/jobs/${job.id}/profile`, { launch: job.launches.indexOf(launch), line })}>{line}</a>{" "}
              {!row.after && <span class="badge">before</span>}
            </td>
            <td class="mono breaks">{row.text?.trim()}</td>
            <td>{row.before && number(row.before.cycles)}</td>
            <td>{row.after && number(row.after.cycles)}</td>
            <td class={rise > 0 ? "minus" : "plus"}>{`${rise > 0 ? "+" : "−"}${number(Math.abs(rise))}`}</td>
          </tr>
        );
      }}
    </LongTable>
  );
}
