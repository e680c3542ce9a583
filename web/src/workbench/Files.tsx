// The draft's files: their tabs, and the one that is open.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { mayRun } from "../api/roles";
import { isTensor } from "../code/content";
import { useKeys } from "../shell/keys";
import { param } from "../shell/router";
import { NameField, useCurrentInView } from "../ui/controls";
import { bytes } from "../ui/format";
import { Icon, IconButton } from "../ui/Icon";
import { useLoad } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import type { Draft } from "./draft";
import { Editor } from "./Editor";
import { FileFinder } from "./FileFinder";
import { type DraftFile, isRunnable } from "./file";
import { messageMarks, selectedLine, selectLine } from "./marks";
import { addFiles } from "./uploads";

const errorsIn = (file?: DraftFile) =>
  messageMarks().filter((mark) => mark.severity === "error" && mark.file === file?.stored?.name);

/** Opens the file of the selected line. A job whose errors are all in other files selects the first, once. */
function useWantedFile(draft: Draft) {
  useLayoutEffect(() => {
    const wanted = draft.files.value.find((file) => file.stored && file.stored.name === selectedLine()?.file);
    if (wanted) draft.open.value = wanted;
  }, [draft, param("line")]);
  const failed = new Set(messageMarks().flatMap((mark) => (mark.severity === "error" ? mark.file : [])));
  const [error] = errorsIn(draft.files.value.find(({ stored }) => stored && failed.has(stored.name)));
  useLayoutEffect(() => {
    if (error && !draft.edited.value && !errorsIn(draft.open.value).length && !param("line")) selectLine(error);
  }, [draft, Boolean(error)]);
}

export function FileTabs({ draft, onRevert }: { draft: Draft; onRevert: () => void }) {
  const [renaming, setRenaming] = useState<DraftFile | undefined>(undefined);
  const picker = useRef<HTMLInputElement>(null);
  const open = draft.open.value;
  const entry = draft.settings.value.entry;
  const hasChoice = draft.names.filter(isRunnable).length > 1;
  const tabs = useCurrentInView<HTMLDivElement>(open);
  const hasTab = (file: DraftFile) => file === open || file.name.value === entry || file.content.value !== undefined;
  const tabbed = draft.isRepository ? draft.files.value.filter(hasTab) : draft.files.value;
  useWantedFile(draft);
  useKeys("Source", [["e", "Go to the editor", () => document.querySelector<HTMLElement>(".cm-content")?.focus()]]);

  const add = () => {
    // With a second script, the server could no longer tell which to run.
    const [only, ...others] = draft.names.filter(isRunnable);
    if (!entry && only && !others.length) draft.set({ entry: only });
    let number = 1;
    while (draft.find(`file${number}.py`)) number++;
    setRenaming(draft.put(`file${number}.py`, ""));
  };
  const show = (file: DraftFile) => {
    // Or a link to the selected line would change nothing, and so not lead back to it.
    if (file !== open) selectLine(null);
    draft.open.value = file;
  };
  const upload = async () => {
    await addFiles(draft, [...(picker.current?.files ?? [])]);
    if (picker.current) picker.current.value = "";
  };
  const rename = (file: DraftFile, name: string | null) => {
    if (name) draft.rename(file, name);
    setRenaming(undefined);
  };
  const remove = (file: DraftFile) => {
    const losesText = file.changed && file.content.value !== "";
    if (!losesText || confirm(`Remove ${file.name.value}, with your changes to it?`)) draft.remove(file);
  };

  return (
    <div class="bar files">
      <div class="tabs" ref={tabs}>
        {tabbed.map((file) =>
          file === renaming ? (
            <NameField key={file} label="File name" name={file.name.value} onDone={(name) => rename(file, name)} />
          ) : (
            <button type="button" key={file} aria-current={file === open} onClick={() => show(file)}>
              {hasChoice && file.name.value === entry && <Icon name="play" />}
              {file.name.value}
              {file.changed && <span class="dot" title="Changed" />}
              {hasChoice && errorsIn(file).length > 0 && <span class="dot failed" title="Has errors" />}
            </button>
          ),
        )}
      </div>
      {tabbed.length < draft.files.value.length && <FileFinder draft={draft} onFind={show} />}
      {mayRun() && (
        <>
          {draft.edited.value && (
            <button type="button" class="quiet" onClick={() => confirm("Undo all your changes here?") && onRevert()}>
              Revert
            </button>
          )}
          {hasChoice && open && isRunnable(open.name.value) && (
            <IconButton
              icon="play"
              label="Make this the file to run"
              pressed={open.name.value === entry}
              onClick={() => draft.setEntry(open.name.value === entry ? null : open.name.value)}
            />
          )}
          <IconButton icon="plus" label="New file" onClick={add} />
          <IconButton icon="upload" label="Upload files" onClick={() => picker.current?.click()} />
          <IconButton icon="edit" label="Rename this file" disabled={!open} onClick={() => setRenaming(open)} />
          <IconButton icon="trash" label="Remove this file" disabled={!open} onClick={() => open && remove(open)} />
          <input ref={picker} type="file" multiple hidden onChange={upload} />
        </>
      )}
    </div>
  );
}

export function OpenFile({ file }: { file: DraftFile }) {
  const tensor = isTensor(file.name.value);
  const loading = useLoad(async () => tensor || file.load(), [tensor]);
  const content = file.content.value;
  if (typeof content === "string") return <Editor file={file} text={content} />;
  if (!content && !tensor) return <Pending of={loading} />;
  return (
    <Empty title={file.name.value}>
      {content && `${bytes(content.size)}. `}It is sent with the job as it is, and cannot be edited here.
      {isRunnable(file.name.value) && " To see it, save it as UTF-8."}
    </Empty>
  );
}
