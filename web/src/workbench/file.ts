import type { EditorState } from "@codemirror/state";
import { batch, signal } from "@preact/signals";
import { download } from "../api/client";
import { asContent, asUtf8, type Content } from "../code/content";
import { isMlir } from "../code/syntax";

export const isRunnable = (name: string) => name.endsWith(".py") || isMlir(name);

export class DraftFile {
  readonly name = signal("");
  /** Undefined until it has been fetched. */
  readonly content = signal<Content | undefined>(undefined);
  /** As the job had it, which is what findings and source lines refer to. */
  readonly original = signal<Content | undefined>(undefined);
  /** Keeps the undo history while another file is open. */
  editorState?: EditorState;
  /** The bytes that it was last read from, and what they said. */
  read?: { bytes: Blob; content: Content };

  constructor(
    name: string,
    content?: Content,
    public stored?: { job: string; name: string },
  ) {
    this.name.value = name;
    this.content.value = content;
    if (!stored) this.original.value = content;
  }

  get changed() {
    return this.content.value !== this.original.value;
  }

  async load(): Promise<Content> {
    if (this.stored && this.original.peek() === undefined) {
      const bytes = await download(this.stored.job, `source/${this.stored.name}`);
      const content = await asContent(this.stored.name, bytes);
      this.read ??= { bytes, content };
      batch(() => {
        this.original.value ??= content;
        this.content.value ??= content;
      });
    }
    return this.content.peek() ?? "";
  }

  /** What to send for `content`. A file in another encoding keeps its bytes until it is edited. */
  encode(content: Content): Blob {
    if (typeof content !== "string") return content;
    const text = asUtf8(this.name.value, content);
    return text !== content && content === this.read?.content ? this.read.bytes : new Blob([text]);
  }
}
