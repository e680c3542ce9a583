// The symbol table of a 64-bit little-endian ELF file. Offsets are those of elf(5).

export interface ElfFile {
  machine: string;
  symbols: { name: string; kind: string; section: string; size: number }[];
}

const MACHINES: Record<number, string> = { 62: "x86-64", 183: "AArch64" };
const KINDS = ["label", "data", "function"];
const SYMBOL_TABLE = 2;
const [SECTION_BYTES, SYMBOL_BYTES, LONGEST_NAME] = [64, 24, 1024];

/** Null for any other file. Throws if it is damaged. */
export function readElf(data: ArrayBuffer): ElfFile | null {
  const [view, raw] = [new DataView(data), new Uint8Array(data)];
  if (String.fromCharCode(...raw.subarray(0, 6)) !== "\x7fELF\x02\x01") return null;
  const u16 = (at: number) => view.getUint16(at, true);
  const u32 = (at: number) => view.getUint32(at, true);
  const u64 = (at: number) => Number(view.getBigUint64(at, true));
  const sections = Array.from({ length: u16(60) }, (_, place) => {
    const at = u64(40) + place * SECTION_BYTES;
    return { name: u32(at), type: u32(at + 4), offset: u64(at + 24), size: u64(at + 32), link: u32(at + 40) };
  });
  const decoder = new TextDecoder();
  const text = (section: number, offset: number) => {
    const rest = raw.subarray((sections[section]?.offset ?? raw.length) + offset).subarray(0, LONGEST_NAME);
    return decoder.decode(rest.subarray(0, rest.indexOf(0)));
  };
  const table = sections.find(({ type }) => type === SYMBOL_TABLE) ?? { offset: 0, size: 0, link: 0 };
  const symbols = [];
  for (let at = table.offset + SYMBOL_BYTES; at < table.offset + table.size; at += SYMBOL_BYTES) {
    const [info, home] = [view.getUint8(at + 4), u16(at + 6)];
    const [name, kind] = [text(table.link, u32(at)), KINDS[info & 15]];
    if (!name || !kind || name.startsWith(".L")) continue;
    const section = home ? text(u16(62), sections[home]?.name ?? 0) : "";
    symbols.push({
      name,
      kind: home ? `${info >> 4 ? "global" : "local"} ${kind}` : "imported",
      section,
      size: u64(at + 16),
    });
  }
  return { machine: MACHINES[u16(18)] ?? `machine ${u16(18)}`, symbols: symbols.sort((a, b) => b.size - a.size) };
}
