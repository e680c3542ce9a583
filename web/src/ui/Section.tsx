import type { ComponentChildren } from "preact";

export const Section = ({ title, note, children }: { title: string; note?: string; children: ComponentChildren }) => (
  <section aria-label={title}>
    <h2>
      {title} <span class="muted">{note}</span>
    </h2>
    {children}
  </section>
);
