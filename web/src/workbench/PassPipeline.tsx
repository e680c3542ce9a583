import { isMlir } from "../code/syntax";
import type { Draft } from "./draft";
import { Field } from "./Field";
import { splitPasses } from "./parsing";
import { usesLaunch } from "./submit";

const LABEL = "bishengir-opt";
// What can run the result of chosen passes is the server's to say.
const parse = (text: string) => (text.trim() ? { passes: splitPasses(text), executor: null } : { passes: null });

export function PassPipeline({ draft }: { draft: Draft }) {
  const settings = draft.settings.value;
  const { passes, entry, launch } = settings;
  const name = entry ?? draft.names.find(isMlir) ?? "";
  if (!passes && !isMlir(name)) return null;
  const hint = "Passes, or none for the whole pipeline";
  return (
    <div class="bar wraps pipeline">
      <Field draft={draft} label={LABEL} text={passes?.join(", ")} hint={hint} parse={parse} />
      <RunLines draft={draft} source={draft.find(name)?.content.value} />
      {launch && !usesLaunch(settings) && (
        <p class="muted">Only these passes will run. Clear them to compile to the end and run the launch.</p>
      )}
    </div>
  );
}

/** The compiler reads a RUN line's passes. As `passes`, the lines are called RUN, RUN2 and so on. */
function RunLines({ draft, source }: { draft: Draft; source: unknown }) {
  const lines = typeof source === "string" ? [...source.matchAll(/^\s*\/\/\s*RUN:\s*bishengir-opt\s([^|\n]*)/gm)] : [];
  return lines.map(([, flags], place) => {
    const name = place ? `RUN${place + 1}` : "RUN";
    return (
      <button
        type="button"
        key={name}
        title={`Run just the passes of this line: bishengir-opt ${flags}`}
        aria-pressed={draft.settings.value.passes?.join() === name}
        onClick={() => draft.type(LABEL, name, parse)}
      >
        {lines.length > 1 ? name : "Use the RUN line"}
      </button>
    );
  });
}
