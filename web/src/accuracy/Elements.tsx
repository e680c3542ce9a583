import type { Job } from "../api/types";
import { isDebuggable } from "../debugger/api";
import { SourceLink } from "../job/Findings";
import { link } from "../shell/router";
import type { Element } from "./api";
import { exact, figure } from "./figures";

interface Props {
  job: Job;
  launch: number;
  name: string;
  elements: Element[];
  /** The titles of `value` and `own_precision`. Without the second, the two are the same. */
  value: string;
  own?: string;
}

export function Elements({ job, launch, name, elements, value, own }: Props) {
  return (
    <table class="elements" aria-label={`The worst elements of ${name}`}>
      <thead>
        <tr>
          <th>Worst elements</th>
          <th class="figure">{value}</th>
          {own && <th class="figure">{own}</th>}
          <th class="figure">float64</th>
          <th class="figure">ULPs</th>
          <th>Written by</th>
        </tr>
      </thead>
      <tbody>
        {elements.map(({ index, writer, ...element }) => (
          <tr key={index.join()}>
            <td class="mono breaks">
              {name}[{index.join(", ")}]
            </td>
            <td class="mono figure">{exact(element.value)}</td>
            {own && <td class="mono figure">{exact(element.own_precision)}</td>}
            <td class="mono figure">{exact(element.truth)}</td>
            <td class="mono figure">{figure(element.ulps)}</td>
            <td class="figure">
              {!writer ? (
                <span class="muted">nothing</span>
              ) : isDebuggable(job) ? (
                <a
                  title="Debug this program"
                  href={link(`/jobs/${job.id}/debugger`, { launch, program: writer.program })}
                >
                  program {writer.program}
                </a>
              ) : (
                `program ${writer.program}`
              )}
              {writer?.stack[0] && (
                <>
                  {" at "}
                  <SourceLink at={writer.stack[0]} />
                </>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
