import type { readProfile } from "../api/results";
import type { Schemas } from "../api/types";
import { numberParam, param, setParams } from "../shell/router";
import { hasSelected, spell } from "../workbench/marks";

export type Profile = Awaited<ReturnType<typeof readProfile>>;
export type Instruction = Schemas["InstructionCost"];
export type Pipe = Instruction["pipe"];

/** In the order in which data passes through them. Colours are names from base.css. */
export const PIPES: Record<Pipe, { does: string; colour: string }> = {
  aic_scalar: { does: "scalar unit", colour: "--purple" },
  aic_mte2: { does: "GM to L1", colour: "--teal" },
  aic_mte1: { does: "L1 to L0", colour: "--good" },
  aic_mac: { does: "cube unit", colour: "--accent" },
  aic_fixpipe: { does: "L0C to GM", colour: "--orange" },
  aic_mte3: { does: "L1 to GM", colour: "--warn" },
  aiv_scalar: { does: "scalar unit", colour: "--purple" },
  aiv_mte2: { does: "GM to UB", colour: "--teal" },
  aiv_vec: { does: "vector unit", colour: "--accent" },
  aiv_mte3: { does: "UB to GM", colour: "--orange" },
};
export const PIPE_ORDER = Object.keys(PIPES) as Pipe[];
export const colourOf = (pipe: Pipe) => `var(${PIPES[pipe].colour})`;

export const isOnSelectedLine = ({ stack }: Instruction) => hasSelected(stack);

export function selectInstruction(profile: Profile, index?: number) {
  const source = profile.instructions[index ?? -1]?.stack[0];
  setParams({ instruction: index, line: source && spell(source), lines: null });
}

/** Selecting another source line lets go of it. */
export function chosenInstruction(profile: Profile) {
  const chosen = profile.instructions[numberParam("instruction") ?? -1];
  return chosen && (chosen.stack.length ? isOnSelectedLine(chosen) : !param("line")) ? chosen : undefined;
}
