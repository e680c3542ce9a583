// What we draw in CodeMirror: line marks, and the indentation of wrapped lines.
import { type Range, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { type BlockInfo, Decoration, EditorView, GutterMarker, gutter, ViewPlugin, WidgetType } from "@codemirror/view";
import { hangOf } from "../code/CodeLine";
import type { LineMark } from "./marks";

/** Here, lines are those of the text in the editor. */
export const showMarks = StateEffect.define<{ marks: LineMark[]; selected?: number }>();

function element(className: string, text = "") {
  return Object.assign(document.createElement("div"), { className, textContent: text });
}

class Message extends WidgetType {
  constructor(readonly mark: LineMark) {
    super();
  }

  override eq({ mark }: Message) {
    return mark.message === this.mark.message && mark.severity === this.mark.severity;
  }

  toDOM() {
    const message = element(`line-message ${this.mark.severity ?? ""}`);
    message.append(element("", this.mark.message));
    return message;
  }
}

class Figure extends GutterMarker {
  constructor(readonly mark: LineMark) {
    super();
  }

  override toDOM() {
    const figure = element("line-figure", this.mark.figure);
    figure.title = this.mark.hint ?? "";
    figure.style.setProperty("--heat", `${100 * (this.mark.heat ?? 0)}%`);
    return figure;
  }
}

function draw(text: Text, marks: LineMark[], selected = 0) {
  const lines: Range<Decoration>[] = [];
  const figures: Range<GutterMarker>[] = [];
  const exists = (line: number) => line >= 1 && line <= text.lines;
  for (const mark of marks.filter((each) => exists(each.line))) {
    const { from, to } = text.line(mark.line);
    if (mark.severity) lines.push(Decoration.line({ class: `marked ${mark.severity}` }).range(from));
    if (mark.message) lines.push(Decoration.widget({ widget: new Message(mark), block: true, side: 1 }).range(to));
    if (mark.figure || mark.heat) figures.push(new Figure(mark).range(from));
  }
  if (exists(selected)) lines.push(Decoration.line({ class: "lit" }).range(text.line(selected).from));
  return { lines: Decoration.set(lines, true), figures: RangeSet.of(figures, true) };
}

/** A click on a line's number selects it without entering the editor, so that single keys go on working. */
export const pickByGutter = {
  mousedown(view: EditorView, line: BlockInfo) {
    view.contentDOM.blur();
    view.dispatch({ selection: { anchor: line.from }, userEvent: "select" });
    return true;
  },
};

function hangs({ state: { doc }, viewport }: EditorView) {
  const lines = [];
  for (let number = doc.lineAt(viewport.from).number; number <= doc.lineAt(viewport.to).number; number++) {
    const { text, from } = doc.line(number);
    lines.push(Decoration.line({ attributes: { style: `--hang: ${hangOf(text)}` } }).range(from));
  }
  return Decoration.set(lines);
}

export const hangingIndent = ViewPlugin.define(
  (view) => ({
    lines: hangs(view),
    update({ docChanged, viewportChanged }) {
      if (docChanged || viewportChanged) this.lines = hangs(view);
    },
  }),
  { decorations: ({ lines }) => lines },
);

export const lineMarks = StateField.define<ReturnType<typeof draw>>({
  create: ({ doc }) => draw(doc, []),
  update({ lines, figures }, { effects, changes, newDoc }) {
    const given = effects.find((effect) => effect.is(showMarks))?.value;
    return given
      ? draw(newDoc, given.marks, given.selected)
      : { lines: lines.map(changes), figures: figures.map(changes) };
  },
  provide: (field) => [
    EditorView.decorations.from(field, ({ lines }) => lines),
    gutter({ class: "figures", domEventHandlers: pickByGutter, markers: (view) => view.state.field(field).figures }),
  ],
});
