// What is in the editor: files and settings. Each job, example and pass has a draft of its own, so opening one
// never costs the edits made to another. Edits also outlast a reload of the tab.
import type { EditorState } from "@codemirror/state";
import { batch, computed, effect, signal } from "@preact/signals";
import { download, send } from "../api/client";
import { projectFor } from "../api/roles";
import type { Job, JobSettings } from "../api/types";
import { asContent, type Content, isTensor } from "../code/content";
import { toast } from "../ui/Toast";
import { parseExactly } from "./exact";

export class DraftFile {
  readonly name = signal("");
  /** Undefined until it has been fetched. */
  readonly content = signal<Content | undefined>(undefined);
  /** As the job had it, which is what findings and source lines refer to. */
  readonly original = signal<Content | undefined>(undefined);
  /** Keeps the undo history while another file is open. */
  editorState?: EditorState;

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
      const fetched = await asContent(this.stored.name, await download(this.stored.job, `source/${this.stored.name}`));
      batch(() => {
        this.original.value ??= fetched;
        this.content.value ??= fetched;
      });
    }
    return this.content.peek() ?? "";
  }
}

export type Settings = Partial<JobSettings>;
type Saved = { settings: Settings; files: { name: string; text?: string; stored?: DraftFile["stored"] }[] };

export class Draft {
  readonly files = signal<DraftFile[]>([]);
  readonly settings = signal<Settings>({});
  /** Settings whose text cannot be read, with the reason. */
  readonly problems = signal<Record<string, string>>({});
  readonly open = signal<DraftFile | undefined>(undefined);
  private readonly outline = computed(() => JSON.stringify([this.settings.value, this.names]));
  private readonly originalOutline: string;
  readonly edited = computed(
    () => this.outline.value !== this.originalOutline || this.files.value.some((file) => file.changed),
  );

  constructor(
    readonly key: string,
    files: DraftFile[],
    settings: Settings,
  ) {
    this.files.value = files;
    this.settings.value = settings;
    this.originalOutline = this.outline.value;
    this.restore();
    this.open.value =
      this.find(this.settings.value.entry) ?? this.files.value.find((file) => !isTensor(file.name.value));
  }

  get names() {
    return this.files.value.map((file) => file.name.value);
  }

  find(name?: string | null) {
    return this.files.value.find((file) => file.name.value === name);
  }

  set(changes: Settings) {
    this.settings.value = { ...this.settings.value, ...changes };
  }

  /** A file of the same name gets the new content. */
  put(name: string, content: Content) {
    const file = this.find(name) ?? new DraftFile(name);
    file.content.value = content;
    if (!this.find(name)) this.files.value = [...this.files.value, file];
    this.open.value = file;
  }

  remove(file: DraftFile) {
    this.files.value = this.files.value.filter((each) => each !== file);
    if (this.open.value === file) this.open.value = this.files.value[0];
    if (this.settings.value.entry === file.name.value) this.set({ entry: null });
  }

  rename(file: DraftFile, name: string) {
    if (this.find(name)) return toast(`There is already a file ${name}.`, true);
    if (this.settings.value.entry === file.name.value) this.set({ entry: name });
    file.name.value = name;
  }

  /** Queues it as a new job. That job's draft takes over these files, with their undo history. */
  async submit(): Promise<Job> {
    const [problem] = Object.values(this.problems.value).filter(Boolean);
    if (problem) throw new Error(problem);
    const project = projectFor(this.settings.value.project);
    // The server refuses tolerances that nothing uses, and they have no field in which to clear them.
    const { accuracy, bisect } = this.settings.value;
    const tolerances = accuracy || bisect ? this.settings.value.tolerances : undefined;
    const [files, settings, form] = [this.files.value, { ...this.settings.value, project, tolerances }, new FormData()];
    form.append("request", JSON.stringify(settings));
    const sent = new Map<DraftFile, [string, Content]>();
    for (const file of files) sent.set(file, [file.name.value, await file.load()]);
    for (const [name, content] of sent.values()) form.append("file", new Blob([content]), name);
    const job: Job = await (await send(new Request("/api/v1/jobs", { method: "POST", body: form }))).json();
    for (const [file, [name, content]] of sent) {
      file.original.value = content;
      file.stored = { job: job.id, name };
    }
    const next = new Draft(job.id, files, settings);
    next.open.value = this.open.value;
    keep(next);
    discard(this.key);
    return job;
  }

  save() {
    if (!this.edited.value) return sessionStorage.removeItem(this.key);
    const files = this.files.value.flatMap((file) => {
      const [name, text, stored] = [file.name.value, file.content.value, file.stored];
      if (stored && !file.changed) return { name, stored };
      return typeof text === "string" ? { name, text, stored } : [];
    });
    try {
      sessionStorage.setItem(this.key, JSON.stringify({ settings: this.settings.value, files } satisfies Saved));
      if (files.length === this.files.value.length) return;
    } catch {
      sessionStorage.removeItem(this.key);
    }
    return "incomplete";
  }

  private restore() {
    const saved: Saved | null = parseExactly(sessionStorage.getItem(this.key) ?? "null");
    if (!saved) return;
    this.settings.value = saved.settings;
    this.files.value = saved.files.map(({ name, text, stored }) => {
      const file = stored ? new DraftFile(name, undefined, stored) : (this.find(name) ?? new DraftFile(name));
      file.content.value = text;
      return file;
    });
  }
}

const drafts = new Map<string, { draft: Draft; stopSaving: () => void }>();
/** Drafts with uploaded tensors, or with more text than the browser stores. */
const unsaved = new Set<string>();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

export const keptDraft = (key: string) => drafts.get(key)?.draft;

export function keep(draft: Draft): Draft {
  const stopSaving = effect(() => void (draft.save() ? unsaved.add(draft.key) : unsaved.delete(draft.key)));
  drafts.set(draft.key, { draft, stopSaving });
  return draft;
}

export function discard(key: string) {
  drafts.get(key)?.stopSaving();
  drafts.delete(key);
  unsaved.delete(key);
  sessionStorage.removeItem(key);
}
