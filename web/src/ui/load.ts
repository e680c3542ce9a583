import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { hasStatus } from "../api/client";

export interface Loading<T> {
  /** The answer for the present inputs. */
  value?: T;
  /** That, or while it loads the answer before it, for a view that should not flicker. */
  latest?: T;
  /** A reload that fails leaves `value` as it was, unless the server says that it is gone or not for this reader. */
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
      (error) => {
        const isWithdrawn = [401, 403, 404].some((status) => hasStatus(error, status));
        if (wanted) setState((old) => ({ key, error, value: old.key === key && !isWithdrawn ? old.value : undefined }));
      },
    );
    return () => {
      wanted = false;
    };
  }, [key, round]);
  const { value, error } = state.key === key ? state : {};
  return { value, error, latest: state.value, reload: () => setRound((count) => count + 1) };
}

const REFRESH_MILLISECONDS = 2000;

/** Each refresh waits for the one before, so that a slow server is not buried in them. */
export function useRefresh(loading: Loading<unknown>, isOn = true) {
  useEffect(() => {
    if (!isOn) return;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      loading.reload();
    }, REFRESH_MILLISECONDS);
    return () => clearInterval(timer);
  }, [loading.value, loading.error, isOn]);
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
