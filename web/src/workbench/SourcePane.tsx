import { useRef, useState } from "preact/hooks";
import { mayRun, projectFor, writableProjects } from "../api/roles";
import { useKeys } from "../shell/keys";
import { here, link, navigate } from "../shell/router";
import { bytes } from "../ui/format";
import { Icon, IconButton } from "../ui/Icon";
import { useLoad } from "../ui/load";
import { Prose } from "../ui/Prose";
import { Empty } from "../ui/states";
import type { Draft } from "./draft";
import { examples } from "./examples";
import { FileTabs, OpenFile } from "./Files";
import { BLANK_FILES } from "./origins";
import { PassPipeline, SettingsPanel, settingsInUse } from "./Settings";
import { DEFAULT_TARGET, readToolchain } from "./toolchain";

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
  const used = settingsInUse(draft.settings.value);
  return (
    <>
      <div class="bar wraps controls">
        <ExampleMenu />
        <TargetChoice draft={draft} />
        <ProjectChoice draft={draft} />
        <button type="button" aria-expanded={setting} onClick={() => setSetting(!setting)}>
          Options {used > 0 && <span class="badge">{used}</span>}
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
      {setting && <SettingsPanel key={draft} draft={draft} />}
      <PassPipeline key={draft.key} draft={draft} />
    </>
  );
}

export function ExampleList({ onChoose }: { onChoose?: () => void }) {
  const blanks = BLANK_FILES.map((name) => ({ name, file: name, summary: "An empty file." }));
  const entry = ({ name, file, summary }: (typeof blanks)[number]) => (
    <a key={name} href={link("/", { example: name })} onClick={onChoose}>
      <code>{file}</code>
      <span>{summary}</span>
    </a>
  );
  return (
    <div class="examples">
      {[...examples.filter(({ isFault }) => !isFault), ...blanks].map(entry)}
      <section aria-label="Faults">
        <h3>Faults that npubolt finds</h3>
        {examples.filter(({ isFault }) => isFault).map(entry)}
      </section>
    </div>
  );
}

function ExampleMenu() {
  const menu = useRef<HTMLDivElement>(null);
  return (
    <>
      <button type="button" popovertarget="examples" aria-label="Examples" title="Examples">
        <Icon name="book" /> <span class="if-roomy">Examples</span>
      </button>
      <div id="examples" class="menu" popover="auto" ref={menu}>
        <ExampleList onChoose={() => menu.current?.hidePopover()} />
      </div>
    </>
  );
}

function ProjectChoice({ draft }: { draft: Draft }) {
  if (writableProjects().length < 2) return null;
  return (
    <select
      aria-label="Project"
      title="The project that the job goes to"
      value={projectFor(draft.settings.value.project)}
      onChange={(event) => draft.set({ project: event.currentTarget.value })}
    >
      <optgroup label="Project">
        {writableProjects().map((name) => (
          <option key={name}>{name}</option>
        ))}
      </optgroup>
    </select>
  );
}

function TargetChoice({ draft }: { draft: Draft }) {
  const targets = useLoad(readToolchain, []).value?.targets ?? [];
  const name = draft.settings.value.target ?? DEFAULT_TARGET;
  const chosen = targets.find((target) => target.name === name);
  const group = (label: string, runnable: boolean) => (
    <optgroup label={label}>
      {targets.map((target) => target.runnable === runnable && <option key={target.name}>{target.name}</option>)}
    </optgroup>
  );
  const facts =
    chosen && `${chosen.cube_cores} cube cores, ${chosen.vector_cores} vector cores, ${bytes(chosen.ub_bytes)} UB`;
  return (
    <select
      aria-label="Target"
      title={facts}
      value={name}
      onChange={(event) => draft.set({ target: event.currentTarget.value })}
    >
      {!chosen && <option>{name}</option>}
      {group("Simulator", true)}
      {group("Reference interpreter, no profile", false)}
    </select>
  );
}
