// Which files are text, and in which encoding.

const LARGEST_EDITED_BYTES = 8_000_000;
export const isTensor = (name: string) => /\.(npy|safetensors|bin)$/i.test(name);

/** Text is edited, and a Blob only sent. */
export type Content = string | Blob;

/** Python reads a comment on the first line, or on the second if the first has no code. */
const DECLARATION = /^((?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*)([-\w.]+)/;
/** Python's names for encodings that browsers know by another. */
const LABELS: Record<string, string> = {
  cp932: "shift_jis",
  cp936: "gbk",
  cp949: "euc-kr",
  cp950: "big5",
  "latin-1": "latin1",
  "utf-8-sig": "utf-8",
};

function declaredEncoding(name: string, text: string): string {
  const declared = (name.endsWith(".py") && DECLARATION.exec(text)?.[2]) || "utf-8";
  const label = declared.toLowerCase().replaceAll("_", "-");
  return LABELS[label] ?? label;
}

function encodingOf(name: string, bytes: Uint8Array): string {
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 1000));
  // Windows PowerShell saves UTF-16, with a mark.
  return start.startsWith("\xff\xfe") ? "utf-16le" : declaredEncoding(name, start);
}

export async function asContent(name: string, blob: Blob): Promise<Content> {
  if (isTensor(name) || blob.size > LARGEST_EDITED_BYTES) return blob;
  try {
    const bytes = new Uint8Array(await blob.arrayBuffer());
    const text = new TextDecoder(encodingOf(name, bytes), { fatal: true }).decode(bytes);
    return text.includes("\0") ? blob : text.replace(/\r\n?/g, "\n");
  } catch {
    return blob;
  }
}

/** A browser writes only UTF-8, so text that declares another encoding must declare that instead. */
export const asUtf8 = (name: string, text: string) =>
  /^utf-?8$/.test(declaredEncoding(name, text)) ? text : text.replace(DECLARATION, "$1utf-8");
