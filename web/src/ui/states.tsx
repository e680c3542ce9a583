// What a view shows in place of its content.
import type { ComponentChildren } from "preact";
import type { Loading } from "./load";

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="state">
    <h2>{title}</h2>
    {children && <p>{children}</p>}
  </div>
);

export const Waiting = ({ children = "Loading…" }: { children?: ComponentChildren }) => (
  <div class="state waiting">
    <span class="spinner" />
    <p>{children}</p>
  </div>
);

export const Failure = ({ error, retry }: { error: Error; retry?: () => void }) => (
  <div class="state" role="alert">
    <h2>This cannot be shown</h2>
    <p>{error.message}</p>
    {retry && (
      <button type="button" onClick={retry}>
        Try again
      </button>
    )}
  </div>
);

export const Pending = ({ of }: { of: Loading<unknown> }) =>
  of.error ? <Failure error={of.error} retry={of.reload} /> : <Waiting />;
