import type { ComponentType } from "preact";
import { AccuracyTab } from "../accuracy/Accuracy";
import { hasResults } from "../accuracy/api";
import type { Job } from "../api/types";
import { Artifacts } from "../artifacts/Artifacts";
import { isDebuggable } from "../debugger/api";
import { Debugger } from "../debugger/Debugger";
import { Memory } from "../memory/Memory";
import { Passes } from "../passes/Passes";
import { ProfileTab } from "../profile/Profile";
import { Results } from "../results/Results";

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
  { id: "profile", title: "Profile", View: ProfileTab, wide: true },
  { id: "memory", title: "Memory", View: Memory, wide: true },
  {
    id: "accuracy",
    title: "Accuracy",
    View: AccuracyTab,
    wide: true,
    shown: (job) => hasResults(job) || job.settings.accuracy || job.settings.bisect,
  },
  { id: "debugger", title: "Debugger", View: Debugger, wide: true, shown: isDebuggable },
  { id: "artifacts", title: "Artifacts", View: Artifacts, wide: true },
];
