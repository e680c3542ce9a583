import { Fragment } from "preact";
import type { Job } from "../api/types";
import { number } from "../ui/format";
import { Section } from "../ui/Section";

export function Packages({ job }: { job: Job }) {
  const pins = Object.entries(job.packages).map((pair) => pair.join("=="));
  if (!pins.length) return null;
  return (
    <Section title="Packages" note={number(pins.length)}>
      <p>
        {pins.map((pin) => (
          <Fragment key={pin}>
            <span class="badge mono">{pin}</span>{" "}
          </Fragment>
        ))}
      </p>
    </Section>
  );
}
