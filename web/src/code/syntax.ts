// Highlights one line at a time, so that a view pays only for the lines that it shows.
import { pythonLanguage } from "@codemirror/lang-python";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";

export type Language = "python" | "ir" | "text";
export type Token = { text: string; kind: string };

export const isMlir = (name: string) => /\.(mlir|ttir|ttadapter|linalg|npuir)$/.test(name);
export const languageOf = (name: string): Language =>
  name.endsWith(".py") ? "python" : isMlir(name) || name.endsWith(".ll") ? "ir" : "text";

/** Each kind is a class in code.css. */
export const KINDS = {
  comment: tags.comment,
  string: tags.string,
  number: [tags.number, tags.bool, tags.null],
  keyword: tags.keyword,
  op: [tags.function(tags.variableName), tags.function(tags.propertyName)],
  symbol: [tags.function(tags.definition(tags.variableName)), tags.className, tags.meta],
  value: tags.special(tags.variableName),
  type: tags.typeName,
  attribute: tags.attributeName,
};
export const highlighter = tagHighlighter(Object.entries(KINDS).map(([kind, tag]) => ({ tag, class: `t-${kind}` })));

/** MLIR and LLVM IR. The first rule that matches wins, and the last takes any character. */
const IR_RULES = Object.entries({
  comment: /\/\/.*|;.*/,
  string: /"(?:[^"\\]|\\.)*"?/,
  value: /%[\w.$-]+(?:#\d+)?|\^\w+/,
  symbol: /@[\w.$-]*/,
  type: /![\w.]+|\b(?:tensor|memref|vector|index|[su]?i\d+|b?f\d+\w*|ptr|void|half|float|double)\b(?!\.)|(?:\b\d+x|\?x)(?:[\d?]+x)*\w*/,
  attribute: /#[\w.]+|(?<=[{,] ?)[a-z_][\w.]*(?= =|,|\})/,
  number: /-?\b\d[\w.]*(?:[-+]\d+)?|\b(?:true|false)\b/,
  keyword:
    /\b(?:module|attributes|ins|outs|to|step|iter_args|return|private|public|else|define|declare|call|br|ret)\b(?!\.)/,
  op: /[a-z_]\w*(?:\.\w+)+/,
  plain: /\w+|\s+|[\s\S]/,
});
const IR_TOKEN = new RegExp(IR_RULES.map(([, rule]) => `(${rule.source})`).join("|"), "y");

export function irToken(line: string, position: number): Token {
  IR_TOKEN.lastIndex = position;
  const [text, ...groups] = IR_TOKEN.exec(line) as RegExpExecArray;
  return { text, kind: IR_RULES[groups.findIndex(Boolean)]?.[0] ?? "plain" };
}

const LONGEST_HIGHLIGHTED = 5000;

/** Here a token's kind is its class, or empty. */
export function tokens(line: string, language: Language): Token[] {
  const found: Token[] = [];
  if (language === "text" || line.length > LONGEST_HIGHLIGHTED) return [{ text: line, kind: "" }];
  if (language === "python") {
    highlightCode(
      line,
      pythonLanguage.parser.parse(line),
      highlighter,
      (text, kind) => found.push({ text, kind }),
      () => {},
    );
    return found;
  }
  for (let position = 0; position < line.length; ) {
    const { text, kind } = irToken(line, position);
    const last = found.at(-1);
    if (kind === "plain" && last?.kind === "") last.text += text;
    else found.push({ text, kind: kind === "plain" ? "" : `t-${kind}` });
    position += text.length;
  }
  return found;
}
