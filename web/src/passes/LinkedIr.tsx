import { readPass } from "../api/results";
import type { Job } from "../api/types";
import { CodeView } from "../code/CodeView";
import { param } from "../shell/router";
import { useLoad } from "../ui/load";
import { Pending } from "../ui/states";
import { hasSelected, selectLine } from "../workbench/marks";
import { sourcesOf } from "./view";

interface Props {
  job: Job;
  compilation: number;
  pass: number;
  /** Of the selected source line's IR, lights only the lines with this text, if there are any. */
  narrowTo?: string;
  /** The line to light while nothing is selected, from 1. */
  usual?: number;
  /** Scrolls to the lines that the address names when this changes. */
  movedBy?: string | null;
}

/** The IR after one pass, lit by the selected source line. */
export function LinkedIr({ job, compilation, pass, narrowTo = "", usual, movedBy }: Props) {
  const loading = useLoad(() => readPass(job.id, compilation, pass), [job.id, compilation, pass]);
  const dump = loading.value;
  if (!dump) return <Pending of={loading} />;
  const [selected, texts] = [param("line"), dump.ir.split("\n")];
  const own = texts.flatMap((_, line) => ((selected ? hasSelected(sourcesOf(dump, line)) : narrowTo) ? line : []));
  const narrowed = own.filter((line) => texts[line]?.includes(narrowTo));
  const lit = new Set(narrowed.length || !selected ? narrowed : own);
  return (
    <CodeView
      key={`${compilation} ${pass} ${movedBy}`}
      text={dump.ir}
      language="ir"
      isLit={(_, line) => (selected || narrowTo ? lit.has(line) : line + 1 === usual)}
      litBy={selected}
      onPick={(_, line) => selectLine(sourcesOf(dump, line)[0] ?? null)}
    />
  );
}
