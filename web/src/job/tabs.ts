import type { ComponentType } from "preact";
import type { Job } from "../api/types";
import { Artifacts } from "../artifacts/Artifacts";
import { Passes } from "../passes/Passes";
import { Results } from "./Results";

export interface Tab {
  /** The last part of its address: /jobs/JOB/ID. */
  id: string;
  title: string;
  /** It gets the job anew with each event while that runs. */
  View: ComponentType<{ job: Job }>;
  /** Whether it needs most of the window, and the source only a little. */
  wide?: boolean;
  /** By default, always. */
  shown?: (job: Job) => boolean;
}

/** In order. The digit keys choose among them. */
export const TABS: Tab[] = [
  { id: "", title: "Results", View: Results },
  { id: "passes", title: "Passes", View: Passes, wide: true },
  { id: "artifacts", title: "Artifacts", View: Artifacts, wide: true },
];
