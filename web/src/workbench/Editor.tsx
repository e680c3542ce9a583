import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import { mayRun } from "../api/roles";
import { highlighter, irToken, KINDS, languageOf } from "../code/syntax";
import { hangingIndent, lineMarks, pickByGutter, showMarks } from "./decorations";
import type { DraftFile } from "./file";
import { lineMap, marks, selectedLine, selectLine } from "./marks";

const ir = StreamLanguage.define({
  token(stream) {
    const { text, kind } = irToken(stream.string, stream.pos);
    stream.pos += text.length;
    return kind === "plain" ? null : `ir-${kind}`;
  },
  tokenTable: Object.fromEntries(Object.entries(KINDS).map(([kind, tag]) => [`ir-${kind}`, tag])),
  languageData: { commentTokens: { line: "//" } },
});
const LANGUAGES = { python: [python(), indentUnit.of("    ")], ir, text: [] };
const language = new Compartment();

const originalText = (file: DraftFile) => (typeof file.original.value === "string" ? file.original.value : "");

function newState(file: DraftFile, text: string) {
  const follow = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
    if (docChanged) file.content.value = state.doc.toString();
    if (file.stored && transactions.some((each) => each.isUserEvent("select"))) {
      const line = lineMap(
        state.doc.toString(),
        originalText(file),
      )(state.doc.lineAt(state.selection.main.head).number);
      selectLine(line ? { file: file.stored.name, line } : null);
    }
  });
  const extensions = [
    [
      lineNumbers({ domEventHandlers: pickByGutter }),
      highlightActiveLineGutter(),
      lineMarks,
      drawSelection(),
      highlightSelectionMatches(),
    ],
    [EditorView.lineWrapping, hangingIndent],
    [history(), indentOnInput(), bracketMatching(), language.of([]), syntaxHighlighting(highlighter)],
    // Ctrl+Enter is left to the page, where it runs the job.
    keymap.of([
      ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
      ...historyKeymap,
      ...searchKeymap,
      indentWithTab,
    ]),
    placeholder("Write or paste a kernel, or drop files here."),
    EditorState.allowMultipleSelections.of(true),
    EditorState.readOnly.of(!mayRun()),
    EditorView.contentAttributes.of({ "aria-label": "Source" }),
    EditorView.cspNonce.of(document.querySelector("script")?.nonce ?? ""),
    // The workbench adds dropped files; the editor would paste them.
    EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
    follow,
  ];
  return EditorState.create({ doc: text, extensions });
}

/** Give it a `key` that changes with the file. */
export function Editor({ file, text }: { file: DraftFile; text: string }) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  useLayoutEffect(() => {
    const editor = new EditorView({
      state: file.editorState ?? newState(file, text),
      parent: parent.current as Element,
    });
    view.current = editor;
    return () => {
      file.editorState = editor.state;
      editor.destroy();
    };
  }, []);

  const name = file.name.value;
  useLayoutEffect(() => view.current?.dispatch({ effects: language.reconfigure(LANGUAGES[languageOf(name)]) }), [name]);

  // An upload replaces the text from outside, as a step that can be undone.
  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    const insert = file.content.peek();
    if (doc && typeof insert === "string" && doc.toString() !== insert) {
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert } });
    }
  }, [text]);

  const original = originalText(file);
  const wanted = selectedLine();
  const selected = wanted && wanted.file === file.stored?.name ? wanted.line : undefined;
  useLayoutEffect(() => {
    const now = lineMap(original, view.current?.state.doc.toString() ?? text);
    const own = [...marks.value.values()].flat().filter((mark) => mark.file === file.stored?.name);
    const moved = own.map((mark) => ({ ...mark, line: now(mark.line) ?? 0 }));
    view.current?.dispatch({ effects: showMarks.of({ marks: moved, selected: selected && now(selected) }) });
  }, [marks.value, selected, original]);

  useLayoutEffect(() => {
    const [editor, line] = [view.current, selected && lineMap(original, text)(selected)];
    if (!editor || !line || line > editor.state.doc.lines || editor.hasFocus) return;
    const anchor = editor.state.doc.line(line).from;
    editor.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "nearest", yMargin: 100 }),
    });
  }, [selected]);

  return <div class="editor" ref={parent} />;
}
