// Opens one of a repository's files, which are too many for tabs.
import { useState } from "preact/hooks";
import type { Draft } from "./draft";
import type { DraftFile } from "./file";

const MOST_SUGGESTIONS = 50;

export function FileFinder({ draft, onFind }: { draft: Draft; onFind: (file: DraftFile) => void }) {
  const [text, setText] = useState("");
  const { names } = draft;
  const wanted = text.trim().toLowerCase();
  const found = names.filter((name) => name.toLowerCase().includes(wanted)).slice(0, MOST_SUGGESTIONS);
  const open = (name?: string) => {
    const file = draft.find(name);
    if (!file) return;
    onFind(file);
    setText("");
  };
  return (
    <>
      <input
        aria-label="Open a file"
        placeholder={`Open one of ${names.length.toLocaleString("en")} files`}
        list="file-names"
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onChange={({ currentTarget }) => open(currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && wanted && open(draft.find(text) ? text : found[0])}
      />
      <datalist id="file-names">
        {found.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
