import { useState } from "preact/hooks";
import type { Job } from "../api/types";
import { useKeys } from "../shell/keys";
import { param, setParams } from "../shell/router";
import { classes, number } from "../ui/format";
import { useLoad } from "../ui/load";
import { readTile, type Stop } from "./api";
import { addBreakpoint } from "./Breakpoints";

/** As the server cuts a tile. */
const PAGE = { row: 64, column: 32 };

export function Tile({ job, stop, expression }: { job: Job; stop: Stop; expression: string }) {
  const [paged, setPaged] = useState({ expression, row: 0, column: 0 });
  const page = paged.expression === expression ? paged : { expression, row: 0, column: 0 };
  const query = { at: stop.at, core: stop.core, ...page };
  const loading = useLoad(async () => (expression ? readTile(job.id, query) : null), [query]);
  const tile = loading.latest;
  useKeys("Values", [
    ["p", "Print an expression", () => document.querySelector<HTMLInputElement>("[name=print]")?.select()],
  ]);

  const pager = (axis: "row" | "column", total: number) => {
    const [first, step] = [page[axis], PAGE[axis]];
    const turn = (label: string, to: number, sign: string) => (
      <button
        type="button"
        class="icon-button"
        aria-label={`${label} ${axis}s`}
        disabled={to < 0 || to >= total}
        onClick={() => setPaged({ ...page, [axis]: to })}
      >
        {sign}
      </button>
    );
    return (
      total > step && (
        <small>
          {turn("Earlier", first - step, "‹")}
          {axis}s {number(first)}–{number(Math.min(first + step, total) - 1)} of {number(total)}
          {turn("Later", first + step, "›")}
        </small>
      )
    );
  };
  return (
    <section class="pane tile" aria-label="Values" aria-busy={!loading.value && !loading.error}>
      <div class="bar">
        <input
          key={param("print")}
          name="print"
          class="mono"
          aria-label="Print"
          title="A name, a slice such as x[3, 0:8], or memory such as f32[8,16]@ub:4096. Empty follows the result."
          placeholder="Print x[3], f32[8]@ub:0…"
          maxLength={280}
          spellcheck={false}
          defaultValue={param("print") ?? ""}
          onKeyDown={({ key, currentTarget }) => {
            if (key !== "Enter") return;
            setParams({ print: currentTarget.value.trim() });
            currentTarget.blur();
          }}
        />
        <h2 class="mono" title={tile?.title}>
          {tile?.title}
        </h2>
        <span class="spacer" />
        <button type="button" disabled={!tile} onClick={() => addBreakpoint(job, stop, `watch ${expression}`)}>
          Watch
        </button>
      </div>
      {loading.error && <p class="note muted">{loading.error.message}</p>}
      {tile && (
        <div class="scrolls">
          <table>
            <thead>
              <tr>
                <td />
                {tile.columns.map((column) => (
                  <th key={column}>{tile.shape.length > 1 ? column : `+${column}`}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {tile.rows.map(({ label, values, changed }) => (
                <tr key={label}>
                  <th>{label}</th>
                  {values.map((value, place) => (
                    <td
                      key={tile.columns[place]}
                      class={classes(changed.includes(place) && "changed", value === "?" && "undefined")}
                    >
                      {value}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {tile && (
        <div class="paging">
          <small class="changed">changed by the operation</small>
          <small class="undefined">? undefined or not recorded</small>
          <span class="spacer" />
          <span>
            {pager("row", tile.row_count)} {pager("column", tile.column_count)}
          </span>
        </div>
      )}
    </section>
  );
}
