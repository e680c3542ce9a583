import { useState } from "preact/hooks";
import { mayRun } from "../api/roles";
import { useKeys } from "../shell/keys";
import { here, navigate } from "../shell/router";
import { Icon, IconButton } from "../ui/Icon";
import { Prose } from "../ui/Prose";
import { Empty } from "../ui/states";
import { ProjectChoice, TargetChoice } from "./choices";
import type { Draft } from "./draft";
import { ExampleMenu } from "./ExampleMenu";
import { FileTabs, OpenFile } from "./Files";
import { Options, OptionsInUse } from "./Options";
import { PassPipeline } from "./PassPipeline";

/** These mean nothing in a new job. */
const OLD_PLACES = {
  pass: null,
  lines: null,
  line: null,
  launch: null,
  step: null,
  space: null,
  buffer: null,
  instruction: null,
  cycles: null,
};

interface Props {
  draft: Draft;
  /** The open tab of the job, which a new run stays on. */
  tab?: string;
  onRevert: () => void;
}

export function SourcePane({ draft, tab, onRevert }: Props) {
  const open = draft.open.value;
  return (
    <>
      {mayRun() && <Controls draft={draft} tab={tab} />}
      <FileTabs draft={draft} onRevert={onRevert} />
      {open ? <OpenFile key={open} file={open} /> : <Empty title="No file is open">Add one, or drop files here.</Empty>}
    </>
  );
}

function Controls({ draft, tab }: Omit<Props, "onRevert">) {
  const [setting, setSetting] = useState(false);
  const [sending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<{ draft: Draft; text: string } | null>(null);
  const run = async () => {
    if (sending) return;
    setSending(true);
    setRefusal(null);
    try {
      const { id } = await draft.submit();
      navigate(tab ? here(OLD_PLACES, `/jobs/${id}/${tab}`) : `/jobs/${id}`);
    } catch (error) {
      setRefusal({ draft, text: (error as Error).message });
    }
    setSending(false);
  };
  useKeys("Workbench", [
    ["Ctrl+Enter", "Run", run],
    ["o", "Show or hide the options", () => setSetting(!setting)],
  ]);
  return (
    <>
      <div class="bar wraps controls">
        <ExampleMenu />
        <TargetChoice draft={draft} />
        <ProjectChoice draft={draft} />
        <button type="button" aria-expanded={setting} onClick={() => setSetting(!setting)}>
          Options <OptionsInUse draft={draft} />
        </button>
        <button type="button" class="primary" title="Ctrl+Enter" disabled={sending} onClick={run}>
          <Icon name="play" /> Run
        </button>
      </div>
      {refusal?.draft === draft && (
        <div class="banner error" role="alert">
          <Prose text={refusal.text} />
          <IconButton icon="close" label="Dismiss" onClick={() => setRefusal(null)} />
        </div>
      )}
      {setting && <Options key={draft} draft={draft} />}
      <PassPipeline key={draft.key} draft={draft} />
    </>
  );
}
