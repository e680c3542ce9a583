import { isMlir } from "../code/syntax";
import type { Draft } from "./draft";
import { Field } from "./Field";
import { splitPasses } from "./parsing";

export function PassPipeline({ draft }: { draft: Draft }) {
  const { passes, entry } = draft.settings.value;
  if (!passes && !(entry ? isMlir(entry) : draft.names.some(isMlir))) return null;
  // What can run the result of chosen passes is the server's to say.
  const parse = (text: string) => (text.trim() ? { passes: splitPasses(text), executor: null } : { passes: null });
  const hint = "Passes, or none for the whole pipeline";
  return (
    <div class="bar pipeline">
      <Field draft={draft} label="bishengir-opt" text={passes?.join(", ")} hint={hint} parse={parse} />
    </div>
  );
}
