// How IR is shown: the same choices for one job's passes and for two jobs'.
import type { Diff, PassDump } from "../api/types";
import type { Layout } from "../code/rows";
import { useKeys } from "../shell/keys";
import { param, setParams } from "../shell/router";
import { Check, Segmented } from "../ui/controls";

const MODES = { ir: "IR", inline: "Diff", split: "Side by side" };

export function viewOf(usual: Layout): { mode: Layout; masked: boolean } {
  const mode = param("view") ?? "";
  return { mode: Object.hasOwn(MODES, mode) ? (mode as Layout) : usual, masked: param("names") !== "exact" };
}

export function ViewChoice({ usual, ofIr = true }: { usual: Layout; ofIr?: boolean }) {
  const { mode, masked } = viewOf(usual);
  const mask = (wanted: boolean) => setParams({ names: wanted ? null : "exact" });
  const modes = Object.keys(MODES);
  useKeys("View", [
    ["d", "IR, diff, or side by side", () => setParams({ view: modes[(modes.indexOf(mode) + 1) % modes.length] })],
    ["m", "Mask or show renumbered values", () => mask(!masked)],
  ]);
  return (
    <>
      {ofIr && (
        <Check checked={masked} onChange={mask} title="Take lines that differ only in the names of values as equal (m)">
          Mask names
        </Check>
      )}
      <Segmented
        label="View (d)"
        choices={ofIr ? MODES : { ...MODES, ir: "Whole" }}
        value={mode}
        onChange={(view) => setParams({ view })}
      />
    </>
  );
}

export const asCodeDiff = ({ before, changes }: Diff, layout: Layout, masked: boolean) =>
  changes.length ? { before: before.ir, changes, layout, masked } : undefined;

/** Where a line of IR came from, then the calls that it was inlined into. */
export const sourcesOf = (dump: PassDump, line: number) =>
  (dump.lines[line] ?? []).flatMap((place) => dump.sources[place] ?? []);
