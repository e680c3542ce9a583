import { useState } from "preact/hooks";
import type { Compilation, Job } from "../api/types";
import { useConfigurations } from "../job/configurations";
import { memoryOf } from "../job/wording";
import { link } from "../shell/router";
import { StatusBadge } from "../ui/controls";
import { number, seconds } from "../ui/format";
import { Prose } from "../ui/Prose";
import { Section } from "../ui/Section";
import { LongTable } from "../ui/tables";

export function Compilations({ job }: { job: Job }) {
  const { compilations } = job;
  const configOf = useConfigurations(job);
  const note = [number(compilations.length), compilations[0]?.toolchain].filter(Boolean).join(" · toolchain ");
  return (
    <Section title="Compilations" note={note}>
      <LongTable
        items={compilations}
        look="compilations"
        titles={["#", "Kernel", "On-chip memory", "Binary", "Compiled in"]}
      >
        {(compilation, place) => (
          <Row key={place} job={job} place={place} compilation={compilation} config={configOf(place)} />
        )}
      </LongTable>
    </Section>
  );
}

function Row(props: { job: Job; place: number; compilation: Compilation; config: string }) {
  const { job, place, compilation, config } = props;
  const { kernel, succeeded, binary, binary_note, cached } = compilation;
  const [explained, setExplained] = useState(false);
  const memory = memoryOf(compilation);
  return (
    <>
      <tr>
        <td class="tight muted">{place}</td>
        <td>
          <a class="kernel mono" href={link(`/jobs/${job.id}/passes`, { compilation: place })}>
            {kernel}
          </a>{" "}
          {!succeeded && <StatusBadge status="failed" />}
          <p class="configuration">{config}</p>
        </td>
        <td>{memory && <a href={link(`/jobs/${job.id}/memory`, { compilation: place })}>{memory}</a>}</td>
        <td>
          {binary === "npu" ? (
            <a href={link(`/jobs/${job.id}/artifacts`, { file: `compilations/${place}/kernel.o` })}>for the NPU</a>
          ) : (
            <span class="muted">{binary ? "simulator only" : "none"}</span>
          )}{" "}
          {binary_note && (
            <button type="button" class="link" aria-expanded={explained} onClick={() => setExplained(!explained)}>
              Why?
            </button>
          )}
        </td>
        <td class="figure muted">{cached ? "cached" : seconds(compilation.seconds)}</td>
      </tr>
      {explained && binary_note && (
        <tr>
          <td />
          <td colSpan={4} class="breaks">
            <Prose text={binary_note} />
          </td>
        </tr>
      )}
    </>
  );
}
