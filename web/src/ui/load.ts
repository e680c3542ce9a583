import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export interface Loading<T> {
  /** The answer for the present inputs. */
  value?: T;
  /** That, or while it loads the answer before it, for a view that should not flicker. */
  latest?: T;
  error?: Error;
  reload: () => void;
}

/** Calls `load` whenever `inputs` change, which must be fit for JSON. An answer that comes too late is dropped. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): Loading<T> {
  const key = JSON.stringify(inputs);
  const [round, setRound] = useState(0);
  const [state, setState] = useState<{ key?: string; value?: T; error?: Error }>({});
  useLayoutEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setState({ key, value }),
      (error) => wanted && setState({ key, error }),
    );
    return () => {
      wanted = false;
    };
  }, [key, round]);
  const { value, error } = state.key === key ? state : {};
  return { value, error, latest: state.value, reload: () => setRound((count) => count + 1) };
}

/** The value, once it has stopped changing. */
export function useSettled<T>(value: T, milliseconds = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · npubolt`;
  }, [title]);
}
