// A proxy may show the service under a path. The app's own addresses leave it out; it is added where they reach the browser.
import { options, type VNode } from "preact";

export const PREFIX = document.querySelector<HTMLMetaElement>("meta[name=path-prefix]")?.content ?? "";

export const prefixed = (path: string) => PREFIX + path;
export const absolute = (path: string) => location.origin + prefixed(path);
export const unprefixed = (path: string) =>
  `${path}/`.startsWith(`${PREFIX}/`) ? path.slice(PREFIX.length) || "/" : path;

export function prefixLinks() {
  const next = options.vnode;
  options.vnode = (node: VNode<{ href?: unknown }>) => {
    const { type, props } = node;
    if (type === "a" && typeof props.href === "string" && props.href.startsWith("/")) props.href = prefixed(props.href);
    next?.(node);
  };
}
