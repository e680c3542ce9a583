// How IR is shown: the same choices for one job's passes and for two jobs'.
import type { Diff, PassDump } from "../api/types";
import { useKeys } from "../shell/keys";
import { param, setParams } from "../shell/router";
import { Check, Segmented } from "../ui/controls";

const MODES = { ir: "IR", inline: "Diff", split: "Side by side" };
type Mode = keyof typeof MODES;

export function viewOf(usual: Mode): { mode: Mode; masked: boolean } {
  const mode = param("view") ?? "";
  return { mode: Object.hasOwn(MODES, mode) ? (mode as Mode) : usual, masked: param("names") !== "exact" };
}

export function ViewChoice({ usual }: { usual: Mode }) {
  const { mode, masked } = viewOf(usual);
  const mask = (wanted: boolean) => setParams({ names: wanted ? null : "exact" });
  const modes = Object.keys(MODES);
  useKeys("View", [
    ["d", "IR, diff, or side by side", () => setParams({ view: modes[(modes.indexOf(mode) + 1) % modes.length] })],
    ["m", "Mask or show renumbered values", () => mask(!masked)],
  ]);
  return (
    <>
      <Check checked={masked} onChange={mask} title="Take lines that differ only in the names of values as equal (m)">
        Mask names
      </Check>
      <Segmented label="View (d)" choices={MODES} value={mode} onChange={(view) => setParams({ view })} />
    </>
  );
}

export const asCodeDiff = ({ before, changes }: Diff, mode: Mode, masked: boolean) =>
  mode === "ir" ? undefined : { before: before.ir, changes, sideBySide: mode === "split", masked };

/** Where a line of IR came from, then the calls that it was inlined into. */
export const sourcesOf = (dump: PassDump, line: number) =>
  (dump.lines[line] ?? []).flatMap((place) => dump.sources[place] ?? []);
