import type { ComponentType } from "preact";
import { Compare } from "../compare/Compare";
import { History } from "../history/History";
import { Reference } from "../reference/Reference";
import { Settings } from "../settings/Settings";
import { lastWorkbench, Workbench } from "../workbench/Workbench";

export interface Page {
  /** Its groups are passed to the view as `parts`. */
  path: RegExp;
  View: ComponentType<{ parts: (string | undefined)[] }>;
  /** Its entry in the top bar. */
  menu?: { title: string; key: string; href: () => string };
}

export const PAGES: Page[] = [
  {
    path: /^\/(?:jobs\/([\w-]+)(?:\/([\w-]*))?)?$/,
    View: Workbench,
    menu: { title: "Workbench", key: "W", href: () => lastWorkbench.value },
  },
  { path: /^\/(?:history|jobs)\/?$/, View: History, menu: { title: "History", key: "H", href: () => "/history" } },
  { path: /^\/compare\/([\w-]+)\/([\w-]+)$/, View: Compare },
  {
    path: /^\/settings(?:\/(\w*))?$/,
    View: Settings,
    menu: { title: "Settings", key: "S", href: () => "/settings" },
  },
  { path: /^\/(?:reference|docs)$/, View: Reference, menu: { title: "API", key: "A", href: () => "/reference" } },
];
