// What is in the editor: files and settings. Each job, example and pass has a draft of its own.
import { computed, signal } from "@preact/signals";
import type { JobSettings } from "../api/types";
import { type Content, isTensor } from "../code/content";
import { toast } from "../ui/Toast";
import { DraftFile } from "./file";

export type Settings = Partial<JobSettings>;
const TEST_FILE = /(^|\/)test_[^/]*\.py$|_test\.py$/;
const MOST_TABS = 12;
type Unreadable = Record<string, { text: string; problem: string }>;
export interface Saved {
  settings: Settings;
  unreadable: Unreadable;
  files: { name: string; text?: string; changed?: boolean; stored?: DraftFile["stored"] }[];
}

export class Draft {
  readonly files = signal<DraftFile[]>([]);
  readonly settings = signal<Settings>({});
  /** By their labels, the fields whose text is no setting. Nothing runs until they are put right. */
  readonly unreadable = signal<Unreadable>({});
  readonly open = signal<DraftFile | undefined>(undefined);
  private readonly outline = computed(() => JSON.stringify([this.settings.value, this.unreadable.value, this.names]));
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
    this.openEntry();
  }

  get names() {
    return this.files.value.map((file) => file.name.value);
  }

  /** Whether it has too many files to give each a tab. */
  get isRepository() {
    return this.files.value.length > MOST_TABS;
  }

  /** The arguments were for the old entry. */
  setEntry(entry: string | null) {
    this.set({ entry, args: [], runner: null });
  }

  find(name?: string | null) {
    return this.files.value.find((file) => file.name.value === name);
  }

  set(changes: Settings) {
    this.settings.value = { ...this.settings.value, ...changes };
  }

  /** Takes the text of a field. Returns what is wrong with it, if anything. */
  type(label: string, text: string, parse: (text: string) => Settings): string | undefined {
    const { [label]: _, ...others } = this.unreadable.value;
    try {
      this.set(parse(text));
      this.unreadable.value = others;
    } catch (error) {
      this.unreadable.value = { ...others, [label]: { text, problem: `${label}: ${(error as Error).message}` } };
    }
    return this.unreadable.value[label]?.problem;
  }

  /** A file of the same name gets the new content. */
  put(name: string, content: Content): DraftFile {
    const file = this.find(name) ?? new DraftFile(name);
    file.content.value = content;
    if (!this.find(name)) this.files.value = [...this.files.value, file];
    this.open.value = file;
    return file;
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

  /** All but uploaded tensors, which a browser has no room for. */
  saved(): Saved {
    const files = this.files.value.flatMap((file) => {
      const [name, text, stored] = [file.name.value, file.content.value, file.stored];
      if (stored && !file.changed) return { name, stored };
      return typeof text === "string" ? { name, text, stored, changed: file.changed } : [];
    });
    return { settings: this.settings.value, unreadable: this.unreadable.value, files };
  }

  restore(saved: Saved) {
    this.settings.value = saved.settings;
    this.unreadable.value = saved.unreadable;
    this.files.value = saved.files.map(({ name, text, stored }) => {
      const file = stored ? new DraftFile(name, undefined, stored) : (this.find(name) ?? new DraftFile(name));
      file.content.value = text;
      return file;
    });
    this.openEntry();
  }

  private openEntry() {
    const { entry, args = [] } = this.settings.value;
    const isTestInEntry = (name: string) => (entry === "." || name.startsWith(`${entry}/`)) && TEST_FILE.test(name);
    const named = args.map((word) => word.split("::")[0]).find((name) => name?.endsWith(".py"));
    this.open.value =
      this.find(entry) ??
      this.find(named) ??
      this.find(this.isRepository ? this.names.find(isTestInEntry) : null) ??
      this.files.value.find((file) => !isTensor(file.name.value));
  }
}
