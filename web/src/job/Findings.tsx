import type { Finding, Job, SourceLine } from "../api/types";
import { isDebuggable } from "../debugger/api";
import { here, link, replace } from "../shell/router";
import { useFirst } from "../ui/controls";
import { number } from "../ui/format";
import { Prose } from "../ui/Prose";
import { type LineMark, spell } from "../workbench/marks";

const ORDER = { error: 0, warning: 1, advice: 2 };
/** An error that the job was told to ignore fails nothing, and so is not red. */
const toneOf = ({ severity, ignored }: Finding) => (ignored && severity === "error" ? "warning" : severity);
const bySeverity = (findings: Finding[]) => findings.toSorted((a, b) => ORDER[toneOf(a)] - ORDER[toneOf(b)]);

/** A line gets one message of each kind, and the calls that led to it are coloured too. */
export function findingMarks(findings: Finding[]): LineMark[] {
  const marks = new Map<string, LineMark>();
  for (const finding of bySeverity(findings)) {
    const [{ file, line, kind, message, stack }, severity] = [finding, toneOf(finding)];
    const key = `${file}:${line}:${kind}`;
    if (file && line && !marks.has(key))
      marks.set(key, { file, line, severity, message: message.split("\n")[0]?.replaceAll("`", "") });
    for (const caller of stack) marks.set(`${spell(caller)}:${severity}`, { ...caller, severity });
  }
  return [...marks.values()];
}

/** Shows the line in the editor. */
export function SourceLink({ at }: { at: SourceLine }) {
  const href = here({ line: spell(at) });
  const select = (event: Event) => {
    event.preventDefault();
    replace(href);
  };
  return (
    <a class="mono" href={href} onClick={select}>
      {spell(at)}
    </a>
  );
}

export function Findings({ job }: { job: Job }) {
  const [shown, more] = useFirst(bySeverity(job.findings), 20);
  return (
    <>
      {shown.map((finding, place) => (
        <FindingCard key={place} job={job} finding={finding} />
      ))}
      {more}
    </>
  );
}

const FROM_COMPILING = ["compile-error", "compiler-crash", "memory-overflow"];

/** A finding that names no compilation gets one only where there is no doubt. */
function failedCompilation(job: Job, { kind, compilation }: Finding) {
  if (!FROM_COMPILING.includes(kind)) return null;
  const failed = job.compilations.flatMap(({ succeeded }, place) => (succeeded ? [] : place));
  return compilation ?? (failed.length === 1 ? failed[0] : null);
}

export const SPEED_ADVICE = ["scalar-fallback", "small-copies", "idle-cores", "many-programs", "no-overlap"];

export function FindingCard({ job, finding, inProfile }: { job: Job; finding: Finding; inProfile?: boolean }) {
  const { kind, severity, file, line, launch, program, core, step, count, test, stack, origin } = finding;
  const facts = [
    finding.ignored && "ignored",
    origin === "compiler" && "caused by the compiler",
    test,
    launch != null && `launch ${launch}`,
    program != null && `program ${program}`,
    core != null && `core ${core}`,
    count > 1 && `${number(count)} times`,
  ];
  const compilation = failedCompilation(job, finding);
  return (
    <article class={`finding ${toneOf(finding)}`}>
      <header>
        <strong>{kind}</strong>
        {file && (line ? <SourceLink at={{ file, line }} /> : <code>{file}</code>)}
        <span class="muted">{[severity, ...facts].filter(Boolean).join(" · ")}</span>
        <span class="spacer" />
        {kind === "memory-overflow" && compilation != null && (
          <a href={here({ compilation }, `/jobs/${job.id}/memory`)}>Memory</a>
        )}
        {SPEED_ADVICE.includes(kind) && launch != null && !inProfile && (
          <a href={here({ launch }, `/jobs/${job.id}/profile`)}>Profile</a>
        )}
        {launch != null && program != null && step != null && isDebuggable(job) && (
          <a href={link(`/jobs/${job.id}/debugger`, { launch, program, core, step })}>Debug</a>
        )}
        {compilation != null && <a href={here({ compilation }, `/jobs/${job.id}/passes`)}>Last pass</a>}
      </header>
      <Message text={finding.message} />
      {stack.map((caller, depth) => (
        <p key={depth} class="muted">
          called from <SourceLink at={caller} />
        </p>
      ))}
    </article>
  );
}

/** The first line is a sentence. What follows is a traceback, a table or a tool's own words. */
function Message({ text }: { text: string }) {
  const [first, ...rest] = text.split("\n");
  return (
    <>
      <Prose text={first} />
      {rest.length > 0 && <pre>{rest.join("\n").replace(/^\n+/, "")}</pre>}
    </>
  );
}
