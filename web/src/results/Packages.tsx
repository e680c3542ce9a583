import type { Job } from "../api/types";
import { number } from "../ui/format";
import { Section } from "../ui/Section";

export function Packages({ job }: { job: Job }) {
  const pins = Object.entries(job.packages).map((pair) => pair.join("=="));
  if (!pins.length) return null;
  return (
    <Section title="Packages" note={number(pins.length)}>
      {pins.map((pin) => (
        <span key={pin} class="badge unbroken">
          {pin}
        </span>
      ))}
    </Section>
  );
}
