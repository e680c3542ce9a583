import type { Job } from "../api/types";
import { StatusBadge } from "../ui/controls";
import { number, seconds } from "../ui/format";
import { Section } from "../ui/Section";
import { LongTable } from "../ui/tables";

export function Tests({ job: { tests } }: { job: Job }) {
  const outcomes = (["failed", "passed", "skipped"] as const).flatMap((outcome) => {
    const size = tests.filter((test) => test.outcome === outcome).length;
    return size ? `${number(size)} ${outcome}` : [];
  });
  const failedFirst = tests.toSorted((a, b) => Number(b.outcome === "failed") - Number(a.outcome === "failed"));
  return (
    <Section title="Tests" note={outcomes.join(", ")}>
      <LongTable items={failedFirst}>
        {(test) => (
          <tr key={test.name}>
            <td class="tight">
              <StatusBadge status={test.outcome} />
            </td>
            <td class="mono breaks">
              {test.message ? (
                <details>
                  <summary>{test.name}</summary>
                  <pre>{test.message}</pre>
                </details>
              ) : (
                test.name
              )}
            </td>
            <td class="figure muted">{seconds(test.seconds)}</td>
          </tr>
        )}
      </LongTable>
    </Section>
  );
}
