// A timeline's rows, indexed so that drawing costs what the pixels cost, however many spans there are.
import type { Schemas } from "../api/types";
import { largest } from "../ui/format";
import { PIPE_ORDER, type Pipe } from "./pipes";

export type TimelineData = Schemas["Timeline"];
/** The cycles in view. */
export type Range = [from: number, to: number];

/** A pipe's instructions, or without a pipe a core's programs. The lists run in parallel, by start. */
export interface Lane {
  core: string;
  pipe?: Pipe;
  starts: number[];
  lengths: number[];
  /** Indices into the profile's instructions, or the programs' numbers. */
  items: number[];
}

export function lanesOf({ tracks, programs, arrows }: TimelineData) {
  const lanes: Lane[] = [];
  const rowOfTrack: number[] = [];
  const bandsOf = (core: string) => programs.filter((band) => band.core === core).sort((a, b) => a.start - b.start);
  const endOf = (core: string) => largest(bandsOf(core).map(({ start, length }) => start + length));
  // The core that ends last decides the launch's time, so it is on top.
  for (const core of [...new Set(tracks.map((track) => track.core))].sort((a, b) => endOf(b) - endOf(a))) {
    const bands = bandsOf(core);
    const column = (name: "start" | "length" | "program") => bands.map((band) => band[name]);
    lanes.push({ core, starts: column("start"), lengths: column("length"), items: column("program") });
    const own = tracks.filter((track) => track.core === core);
    for (const track of own.sort((a, b) => PIPE_ORDER.indexOf(a.pipe) - PIPE_ORDER.indexOf(b.pipe))) {
      rowOfTrack[tracks.indexOf(track)] = lanes.length;
      lanes.push({ ...track, items: track.instructions });
    }
  }
  const links = arrows.to_cycles
    .map((to, place) => ({
      to,
      from: arrows.from_cycles[place] ?? to,
      fromRow: rowOfTrack[arrows.from_tracks[place] ?? 0] ?? 0,
      toRow: rowOfTrack[arrows.to_tracks[place] ?? 0] ?? 0,
    }))
    .sort((a, b) => a.to - b.to);
  const end = largest(
    tracks.map(({ starts, lengths }) => (starts.at(-1) ?? 0) + (lengths.at(-1) ?? 0)),
    1,
  );
  return { lanes, arrows: links, arrowEnds: links.map(({ to }) => to), end };
}

export type Lanes = ReturnType<typeof lanesOf>;

/** How many of the sorted values are at most `limit`. */
export function countUpTo(values: number[], limit: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The span at that cycle, or one that ended at most `slack` before it. */
export function spanAt({ starts, lengths }: Lane, cycle: number, slack: number): number | undefined {
  const place = countUpTo(starts, cycle) - 1;
  return place >= 0 && cycle <= (starts[place] ?? 0) + (lengths[place] ?? 0) + slack ? place : undefined;
}

/** A function that says how many of the cycles before a given one lie in spans of the wanted items. */
export function coverage({ starts, lengths, items }: Lane, isWanted: (item: number) => boolean) {
  const sums = new Float64Array(starts.length + 1);
  items.forEach((item, place) => {
    sums[place + 1] = (sums[place] ?? 0) + (isWanted(item) ? (lengths[place] ?? 0) : 0);
  });
  return (cycle: number) => {
    const begun = countUpTo(starts, cycle);
    return begun && Math.min(sums[begun] ?? 0, (sums[begun - 1] ?? 0) + cycle - (starts[begun - 1] ?? 0));
  };
}
