import type { ComponentChildren } from "preact";
import { useFirst } from "./controls";

export const Head = ({ titles }: { titles: string[] }) => (
  <thead>
    <tr>
      {titles.map((title, place) => (
        <th key={place}>{title}</th>
      ))}
    </tr>
  </thead>
);

interface Props<T> {
  items: T[];
  titles?: string[];
  look?: string;
  /** How many rows are shown at first. */
  first?: number;
  /** Draws an item's row. */
  children: (item: T, place: number) => ComponentChildren;
}

/** A table that may have thousands of rows, and draws more of them on request. */
export function LongTable<T>({ items, titles, look, first = 12, children }: Props<T>) {
  const [shown, more] = useFirst(items, first);
  return (
    <>
      <table class={look}>
        {titles && <Head titles={titles} />}
        <tbody>{shown.map(children)}</tbody>
      </table>
      {more}
    </>
  );
}

/** Named figures, side by side. One without a value is left out. */
export const Statistics = ({ of }: { of: Record<string, string | false> }) => (
  <dl class="statistics">
    {Object.entries(of).map(
      ([name, value]) =>
        value && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);
