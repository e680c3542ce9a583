import { useState } from "preact/hooks";
import type { Job } from "../api/types";
import { useKeys } from "../shell/keys";
import { param, setParams } from "../shell/router";
import { count } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { useLoad } from "../ui/load";
import { attempt } from "../ui/Toast";
import { selectedLine, spell, useMarks } from "../workbench/marks";
import { checkBreakpoint, type Stop, type Summary } from "./api";

const MOST = 16;

/** They live in the address, so that a link carries them. */
export const breakpoints = () => param("break")?.split("\n").filter(Boolean) ?? [];
const keep = (texts: string[]) => setParams({ break: [...new Set(texts)].join("\n") });
const remove = (text: string) => keep(breakpoints().filter((each) => each !== text));

export const addBreakpoint = (job: Job, { at, core }: Stop, expression: string) =>
  attempt(async () => {
    if (breakpoints().length >= MOST) throw new Error(`There is room for ${MOST} breakpoints. Remove one first.`);
    const { text } = await checkBreakpoint(job.id, { at, core, expression });
    keep([...breakpoints(), text]);
  });

interface Props {
  job: Job;
  stop: Stop;
  summary: Summary;
  goTo: (at: number) => void;
}

export function Breakpoints({ job, stop, summary, goTo }: Props) {
  const [typed, setTyped] = useState("");
  const texts = breakpoints();
  const check = (expression: string) =>
    checkBreakpoint(job.id, { expression }).catch(() => ({ text: expression, hits: 0, line: null }));
  const checked = useLoad(() => Promise.all(texts.map(check)), [texts]).latest;
  // The gutter has room for one mark a line.
  const stopped = stop.stack.map(spell);
  const dots = (checked ?? []).flatMap(({ line }) => (line && !stopped.includes(spell(line)) ? line : []));
  useMarks(() => dots.map((line) => ({ ...line, figure: "●", hint: "Breakpoint" })), [checked, stop]);
  const toggle = () => {
    const line = selectedLine();
    if (line) texts.includes(spell(line)) ? remove(spell(line)) : addBreakpoint(job, stop, spell(line));
  };
  useKeys("Breakpoints", [["b", "Set or remove one on the selected line", toggle]]);
  return (
    <div class="breakpoints">
      {summary.findings.map(({ finding, at }) => (
        <p key={finding.message}>
          <button type="button" class="quiet" disabled={at === null} onClick={() => at !== null && goTo(at)}>
            <span class={`badge ${finding.severity}`}>{finding.kind}</span>
            {finding.line && `line ${finding.line}`}
          </button>
        </p>
      ))}
      {checked?.map(({ text, hits }) => (
        <p key={text}>
          <code title={text}>{text.replace(/ at \d+\/\d$/, "")}</code>
          <small>{count(hits, "hit")}</small>
          <IconButton icon="close" label={`Remove ${text}`} onClick={() => remove(text)} />
        </p>
      ))}
      <input
        aria-label="Break at"
        placeholder="Break at 15, VEXP, watch x[3]…"
        maxLength={280}
        spellcheck={false}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={({ key, currentTarget }) => {
          if (key !== "Enter" || !typed.trim()) return;
          addBreakpoint(job, stop, typed);
          setTyped("");
          currentTarget.blur();
        }}
      />
    </div>
  );
}
