import { useRef } from "preact/hooks";
import { link } from "../shell/router";
import { Icon } from "../ui/Icon";
import { BLANK_FILES, examples } from "./examples";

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

export function ExampleMenu() {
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
