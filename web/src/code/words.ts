// What differs within a pair of lines.

type Span = [start: number, end: number];

const MOST_PAIRS = 90_000;
const words = (line: string) => line.match(/\s*(?:[%^#]?\w[\w.]*|\S)/g) ?? [];

/** The spans of `line` that `other` lacks. None if the two have little in common, where they would be noise. */
export function differingSpans(line: string, other: string, masked: boolean): Span[] {
  const own = words(line);
  const key = (word: string) => (masked && /^\s*(%|\^bb|#map)/.test(word) ? "%" : word.trim());
  const [left, right] = [own.map(key), words(other).map(key)];
  if (left.length * right.length > MOST_PAIRS) return [];
  const width = right.length + 1;
  const common = new Uint32Array((left.length + 1) * width);
  const at = (i: number, j: number) => common[i * width + j] ?? 0;
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      common[i * width + j] = left[i] === right[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const [fewer, more] = [Math.min(left.length, right.length), Math.max(left.length, right.length)];
  if (at(0, 0) < Math.max(0.75 * fewer, 0.35 * more)) return [];
  const spans: Span[] = [];
  let [j, position] = [0, 0];
  own.forEach((word, i) => {
    while (j < right.length && left[i] !== right[j] && at(i, j + 1) >= at(i + 1, j)) j++;
    if (left[i] === right[j]) j++;
    else spans.push([position + (spans.at(-1)?.[1] === position ? 0 : word.search(/\S/)), position + word.length]);
    position += word.length;
  });
  return spans;
}

export function spansOf(line: string, text: string): Span[] {
  const spans: Span[] = [];
  for (let start = text ? line.indexOf(text) : -1; start >= 0; start = line.indexOf(text, start + text.length)) {
    spans.push([start, start + text.length]);
  }
  return spans;
}
