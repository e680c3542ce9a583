import { SourceLink } from "../job/Findings";
import { useKeys } from "../shell/keys";
import { useCurrentInView } from "../ui/controls";
import { clamp, classes, number } from "../ui/format";
import { Head } from "../ui/tables";
import { chosenInstruction, isOnSelectedLine, type Profile, selectInstruction } from "./pipes";

export function Instructions({ profile }: { profile: Profile }) {
  const chosen = chosenInstruction(profile);
  const table = useCurrentInView<HTMLTableElement>(chosen);
  const step = (by: number) => () => {
    const place = chosen ? profile.instructions.indexOf(chosen) : -1;
    selectInstruction(profile, clamp(place + by, 0, profile.instructions.length - 1));
  };
  useKeys("Instructions", [
    ["j", "Next instruction", step(1)],
    ["k", "Previous instruction", step(-1)],
  ]);
  return (
    <div class="scrolls instructions">
      <table class="rows" aria-label="Instructions" ref={table}>
        <Head titles={["Instruction", "Pipe", "Source", "Calls", "Estimated cycles busy", "Waiting"]} />
        <tbody>
          {profile.instructions.map((each, place) => (
            <tr key={place} aria-current={each === chosen} class={classes(isOnSelectedLine(each) && "lit")}>
              <td>
                <button
                  type="button"
                  class="link mono"
                  title={each.operation}
                  onClick={() => selectInstruction(profile, place)}
                >
                  {each.name}
                </button>
              </td>
              <td class="mono muted">{each.pipe}</td>
              <td>{each.stack[0] && <SourceLink at={each.stack[0]} />}</td>
              <td class="figure muted">{number(each.calls)}</td>
              <td class="figure">{each.cycles > 0 && number(each.cycles)}</td>
              <td class="figure muted">{each.stall_cycles > 0 && number(each.stall_cycles)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
