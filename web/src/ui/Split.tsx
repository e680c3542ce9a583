import type { Signal } from "@preact/signals";
import type { ComponentChildren, TargetedPointerEvent } from "preact";
import { clamp } from "./format";

interface Props {
  /** The first pane's width, in percent. */
  share: Signal<number>;
  collapsed: boolean;
  children: [ComponentChildren, ComponentChildren];
}

export function Split({ share, collapsed, children: [first, second] }: Props) {
  const resize = (percent: number) => {
    share.value = clamp(percent, 15, 80);
  };
  const drag = (event: TargetedPointerEvent<HTMLElement>) => {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) resize((100 * event.clientX) / innerWidth);
  };
  return (
    <div class="split">
      <div class="pane first" hidden={collapsed} style={{ width: `${share.value}%` }}>
        {first}
      </div>
      <hr
        hidden={collapsed}
        tabIndex={0}
        aria-label="Width of the source"
        aria-orientation="vertical"
        aria-valuenow={Math.round(share.value)}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onKeyDown={({ key }) => resize(share.value + (key === "ArrowLeft" ? -2 : key === "ArrowRight" ? 2 : 0))}
      />
      <div class="pane">{second}</div>
    </div>
  );
}
