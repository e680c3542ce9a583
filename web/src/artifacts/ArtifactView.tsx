// Files come from users' code, so they are taken apart here in the browser, and never by the server.
import { useState } from "preact/hooks";
import { download } from "../api/client";
import type { Artifact } from "../api/types";
import { CodeView } from "../code/CodeView";
import { asContent } from "../code/content";
import { languageOf } from "../code/syntax";
import { bytes, number } from "../ui/format";
import { useLoad } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import { LongTable } from "../ui/tables";
import { type ElfFile, readElf } from "./elf";
import { TensorView } from "./TensorView";
import { readNpy, readSafetensors } from "./tensors";

const LARGEST_FETCHED_UNASKED = 32 * 2 ** 20;

async function view(job: string, { name }: Artifact) {
  const blob = await download(job, name);
  const content = await asContent(name, blob);
  if (content === "") return <Empty title="This file is empty" />;
  if (typeof content === "string") return <CodeView text={content.replace(/\n$/, "")} language={languageOf(name)} />;
  const data = await blob.arrayBuffer();
  try {
    if (/\.npy$/i.test(name)) return <TensorView tensors={[readNpy(data)]} />;
    if (/\.safetensors$/i.test(name)) return <TensorView tensors={readSafetensors(data)} />;
    const elf = readElf(data);
    if (elf) return <Symbols name={name} elf={elf} />;
  } catch (error) {
    const damaged = error instanceof RangeError || error instanceof SyntaxError || error instanceof TypeError;
    return (
      <Empty title="This file cannot be shown">
        {damaged ? "It is damaged or cut short." : (error as Error).message}
      </Empty>
    );
  }
  return <Empty title="There is no view of this file">It is binary, or too long to show. Download it instead.</Empty>;
}

export function ArtifactView({ job, artifact }: { job: string; artifact: Artifact }) {
  const [wanted, setWanted] = useState(artifact.size <= LARGEST_FETCHED_UNASKED);
  const loading = useLoad(async () => (wanted ? view(job, artifact) : undefined), [wanted]);
  if (wanted) return loading.value ?? <Pending of={loading} />;
  return (
    <Empty title="This file is large">
      <button type="button" onClick={() => setWanted(true)}>
        Load {bytes(artifact.size)} to show it
      </button>
    </Empty>
  );
}

function Symbols({ name, elf }: { name: string; elf: ElfFile }) {
  return (
    <div class="page">
      <p class="muted">
        ELF for {elf.machine}.
        {/\/simulator\.\w+\.o$/.test(name) && " The simulator runs this on the worker's CPU. It cannot run on an NPU."}
      </p>
      <LongTable items={elf.symbols} first={200} titles={["Symbol", "Kind", "Section", "Bytes"]}>
        {(symbol, place) => (
          <tr key={place}>
            <td class="mono breaks">{symbol.name}</td>
            <td class="tight">{symbol.kind}</td>
            <td class="mono tight">{symbol.section}</td>
            <td class="figure">{symbol.section && number(symbol.size)}</td>
          </tr>
        )}
      </LongTable>
    </div>
  );
}
