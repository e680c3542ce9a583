// Which files are text.

const LARGEST_EDITED_BYTES = 8_000_000;
export const isTensor = (name: string) => /\.(npy|safetensors|bin)$/i.test(name);

/** Text is edited, and a Blob only sent. */
export type Content = string | Blob;

export async function asContent(name: string, blob: Blob): Promise<Content> {
  if (isTensor(name) || blob.size > LARGEST_EDITED_BYTES) return blob;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await blob.arrayBuffer());
    return text.includes("\0") ? blob : text.replace(/\r\n?/g, "\n");
  } catch {
    return blob;
  }
}
