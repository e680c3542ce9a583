import type { Signal } from "@preact/signals";
import type { ComponentChildren, TargetedPointerEvent } from "preact";
import { clamp } from "./format";

const STEPS: Record<string, number> = { ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2 };

interface Props {
  /** The first pane's width in percent, or its height in a window so narrow that the panes are stacked. */
  share: Signal<number>;
  collapsed: boolean;
  children: [ComponentChildren, ComponentChildren];
}

export function Split({ share, collapsed, children: [first, second] }: Props) {
  const resize = (percent: number) => {
    share.value = clamp(percent, 15, 80);
  };
  const drag = (event: TargetedPointerEvent<HTMLElement>) => {
    const { currentTarget: handle, clientX, clientY } = event;
    if (!handle.hasPointerCapture(event.pointerId) || !handle.parentElement) return;
    const { x, y, width, height } = handle.parentElement.getBoundingClientRect();
    resize(100 * (handle.offsetWidth > handle.offsetHeight ? (clientY - y) / height : (clientX - x) / width));
  };
  return (
    <div class="split">
      <div class="pane first" hidden={collapsed} style={{ flexBasis: `${share.value}%` }}>
        {first}
      </div>
      <hr
        hidden={collapsed}
        tabIndex={0}
        aria-label="Size of the source"
        aria-orientation="vertical"
        aria-valuenow={Math.round(share.value)}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onKeyDown={({ key }) => resize(share.value + (STEPS[key] ?? 0))}
      />
      <div class="pane">{second}</div>
    </div>
  );
}
