// The address is the state of every view.
import { signal } from "@preact/signals";
import { share } from "../api/client";
import { prefixed, unprefixed } from "./prefix";

export type Query = Record<string, string | number | null | undefined>;

const current = () => Object.assign(new URL(location.href), { pathname: unprefixed(location.pathname) });
const outward = ({ pathname, search, hash }: URL) => prefixed(pathname) + search + hash;

export const address = signal(current());
export const param = (name: string) => address.value.searchParams.get(name);

export function numberParam(name: string): number | undefined {
  const text = param(name);
  return text && /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

/** A link to `path`. Empty values are left out. */
export function link(path: string, query: Query = {}): string {
  const given = Object.entries({ ...query, share }).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${path}?${search.replace(/%3A|%2F/g, decodeURIComponent)}` : path;
}

/** This page, with some of its parameters changed. */
export const here = (changes: Query, path = address.value.pathname) =>
  link(path, { ...Object.fromEntries(address.value.searchParams), ...changes });

let pendingWrite: number | undefined;

function write() {
  clearTimeout(pendingWrite);
  pendingWrite = undefined;
  history.replaceState(null, "", outward(address.peek()));
}

export function navigate(target: string) {
  write();
  history.pushState(null, "", outward(new URL(target, address.peek())));
  address.value = current();
}

/** Changes the address without a step in the history. Browsers ration such writes, and a held key makes many. */
export function replace(target: string) {
  address.value = new URL(target, address.peek());
  if (pendingWrite !== undefined) return;
  write();
  pendingWrite = setTimeout(write, 120);
}

export const setParams = (changes: Query) => replace(here(changes));

export function followLinks() {
  addEventListener("popstate", () => {
    address.value = current();
  });
  addEventListener("click", (event) => {
    const target = (event.target as Element).closest("a")?.getAttribute("href");
    const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || event.defaultPrevented);
    if (!plain || !target || !/^\/(?!api\/|static\/)/.test(unprefixed(target))) return;
    event.preventDefault();
    navigate(unprefixed(target));
  });
}
