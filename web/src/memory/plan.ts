// A memory plan, laid out for drawing.
import type { Schemas } from "../api/types";
import { setParams } from "../shell/router";
import { bytes, largest } from "../ui/format";
import { hasSelected, type LineMark, spell } from "../workbench/marks";

export type Space = Schemas["MemorySpace"];
export type Buffer = Schemas["PlannedBuffer"];

export const typeOf = ({ shape, element }: Buffer) => [...shape, element].join("x");
export const totalOf = ({ size, copies }: Buffer) => size * copies;
export const originOf = ({ stack: [source] }: Buffer) => (source ? spell(source) : "");
export const isLit = ({ stack }: Buffer) => hasSelected(stack);
export const isLiveAtPeak = ({ first, last }: Buffer, { peak }: Space) => first <= peak && peak <= last;

export function selectBuffer(space: Space, buffer: Buffer) {
  const lines = [...new Set([buffer.first, buffer.last])].join("-");
  setParams({ buffer: space.buffers.indexOf(buffer), line: originOf(buffer), lines });
}

/** A hue for each source line. Steps of the golden section keep them apart, and none is the overflow's red. */
export function huesOf({ buffers }: Space) {
  const origins = [...new Set(buffers.map(originOf))].filter(Boolean);
  return new Map(origins.map((origin, place) => [origin, 70 + ((180 + place * 99.3) % 260)]));
}

export const notesOf = ({ copies, padding, temporary }: Buffer) =>
  [temporary && "scratch", copies > 1 && `${copies} copies`, padding > 0 && `${bytes(padding)} padding`]
    .filter(Boolean)
    .join(" · ");

/** A result may take over the bytes of an operand that ends on its first line. Scratch space may not. */
function meet(a: Buffer, b: Buffer): boolean {
  const lines = Math.min(a.last, b.last) - Math.max(a.first, b.first);
  return lines > 0 || (lines === 0 && (a.first === a.last || b.first === b.last));
}

/** One box for each copy. Those that the compiler did not place go into the lowest gap. */
export function boxesOf({ buffers }: Space) {
  const boxes = buffers.flatMap((buffer) => buffer.offsets.map((offset) => ({ buffer, offset })));
  for (const buffer of buffers.filter(({ offsets }) => !offsets.length)) {
    const others = boxes.filter(({ buffer: other }) => meet(buffer, other));
    let offset = 0;
    for (const other of others.sort((a, b) => a.offset - b.offset)) {
      if (other.offset < offset + totalOf(buffer)) offset = Math.max(offset, other.offset + other.buffer.size);
    }
    for (let copy = 0; copy < buffer.copies; copy++) boxes.push({ buffer, offset: offset + copy * buffer.size });
  }
  return boxes;
}

type Box = ReturnType<typeof boxesOf>[number];

/** Bytes that two buffers share count once. */
function bytesCovered(boxes: Box[]): number {
  let [covered, end] = [0, 0];
  for (const { buffer, offset } of boxes.toSorted((a, b) => a.offset - b.offset)) {
    covered += Math.max(0, offset + buffer.size - Math.max(end, offset));
    end = Math.max(end, offset + buffer.size);
  }
  return covered;
}

/** The most that each source line's buffers take at one time. */
export function sizeMarks(space: Space): LineMark[] {
  const boxes = boxesOf(space);
  const sources = new Map(space.buffers.flatMap(({ stack: [source] }) => (source ? [[spell(source), source]] : [])));
  return [...sources].map(([origin, source]) => {
    const own = boxes.filter(({ buffer }) => originOf(buffer) === origin);
    const liveAt = (line: number) => own.filter(({ buffer }) => buffer.first <= line && line <= buffer.last);
    const size = largest(own.map(({ buffer }) => bytesCovered(liveAt(buffer.first))));
    const hint = `The most of ${space.name} that this line's buffers take at one time`;
    return { ...source, figure: bytes(size), heat: Math.min(1, size / space.needed), hint };
  });
}
