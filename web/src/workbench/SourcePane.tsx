import { useRef, useState } from "preact/hooks";
import { mayRun } from "../api/roles";
import { useKeys } from "../shell/keys";
import { link, navigate, param } from "../shell/router";
import { Icon, IconButton } from "../ui/Icon";
import { Prose } from "../ui/Prose";
import { Empty } from "../ui/states";
import { ProjectChoice, TargetChoice, ToolchainChoice } from "./choices";
import type { Draft } from "./draft";
import { ExampleMenu } from "./ExampleMenu";
import { FileTabs, OpenFile } from "./Files";
import { isRunnable } from "./file";
import { Options, OptionsInUse } from "./Options";
import { PassPipeline } from "./PassPipeline";
import { submit } from "./submit";

/** How a tab shows things. The rest of the address names places, which a new job may not have. */
const VIEW_SETTINGS = ["view", "names", "all", "filter", "find", "scale"];

/** The server also speaks to the command line, whose flags are of no use here. */
function inBrowsersWords(refusal: string) {
  const advice = /`entry`/.test(refusal) ? " Open the file to run, and press ▷ above the editor." : "";
  return refusal.replace(/ \(--[\w-]+\)/g, "") + advice;
}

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
      {mayRun() && <OtherEntry draft={draft} />}
      {open ? <OpenFile key={open} file={open} /> : <Empty title="No file is open">Add one, or drop files here.</Empty>}
    </>
  );
}

/** So that nobody takes the result of one file for that of another. */
function OtherEntry({ draft }: { draft: Draft }) {
  const [entry, shown = ""] = [draft.settings.value.entry, draft.open.value?.name.value];
  if (!draft.find(entry) || shown === entry || !isRunnable(shown)) return null;
  return (
    <p class="banner">
      <span>
        The job runs <code>{entry}</code>.
      </span>
      <button type="button" class="quiet" onClick={() => draft.setEntry(shown)}>
        Use this file instead
      </button>
    </p>
  );
}

function Controls({ draft, tab }: Omit<Props, "onRevert">) {
  const [setting, setSetting] = useState(false);
  const [sending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<{ draft: Draft; text: string } | null>(null);
  const isBusy = useRef(false);
  const run = async () => {
    if (isBusy.current) return;
    isBusy.current = true;
    setSending(true);
    setRefusal(null);
    try {
      const { id } = await submit(draft);
      const view = Object.fromEntries(VIEW_SETTINGS.map((name) => [name, param(name)]));
      navigate(tab ? link(`/jobs/${id}/${tab}`, view) : `/jobs/${id}`);
    } catch (error) {
      setRefusal({ draft, text: inBrowsersWords((error as Error).message) });
      if (Object.keys(draft.unreadable.value).length) setSetting(true);
    }
    isBusy.current = false;
    setSending(false);
  };
  // The server may have answered the first click of a double click before the second comes.
  const click = (event: MouseEvent) => event.detail < 2 && run();
  useKeys("Workbench", [
    ["Ctrl+Enter", "Run", run],
    ["o", "Show or hide the options", () => setSetting(!setting)],
  ]);
  return (
    <>
      <div class="bar wraps controls">
        <ExampleMenu />
        <TargetChoice draft={draft} />
        <ToolchainChoice draft={draft} />
        <ProjectChoice draft={draft} />
        <button type="button" aria-expanded={setting} onClick={() => setSetting(!setting)}>
          Options <OptionsInUse draft={draft} />
        </button>
        <button type="button" class="primary" title="Ctrl+Enter" disabled={sending} onClick={click}>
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
