import { Fragment } from "preact";
import { artifactUrl, jobUrl } from "../api/client";
import { listArtifacts } from "../api/results";
import type { Artifact, Job } from "../api/types";
import { useConfigurations } from "../job/configurations";
import { useKeys } from "../shell/keys";
import { param, setParams } from "../shell/router";
import { useCurrentInView } from "../ui/controls";
import { bytes } from "../ui/format";
import { Icon } from "../ui/Icon";
import { useLoad } from "../ui/load";
import { Empty, Pending } from "../ui/states";
import { ArtifactView } from "./ArtifactView";

const folderOf = ({ name }: Artifact) => name.slice(0, name.lastIndexOf("/") + 1);
const show = (artifact?: Artifact) => artifact && setParams({ file: artifact.name, lines: null });
const { compare } = new Intl.Collator("en", { numeric: true });

export function Artifacts({ job }: { job: Job }) {
  const loading = useLoad(() => listArtifacts(job.id), [job.status, job.compilations.length]);
  const artifacts =
    loading.latest?.toSorted((a, b) => compare(folderOf(a), folderOf(b)) || compare(a.name, b.name)) ?? [];
  const configOf = useConfigurations(job);
  const opening =
    artifacts.find(({ name }) => name.startsWith("outputs/")) ??
    artifacts.find(({ name }) => name.endsWith(".hivm.mlir"));
  const wanted = param("file") ?? (opening ?? artifacts[0])?.name;
  const place = artifacts.findIndex(({ name }) => name === wanted);
  const current = artifacts[place];
  const list = useCurrentInView<HTMLElement>(place);
  useKeys("Artifacts", [
    ["j", "Next file", () => show(artifacts[place + 1])],
    ["k", "Previous file", () => show(artifacts[place - 1])],
  ]);
  if (!loading.latest) return <Pending of={loading} />;

  const title = (folder: string) => {
    const index = Number(/^compilations\/(\d+)\/$/.exec(folder)?.[1]);
    const compilation = job.compilations[index];
    return (
      <h3>
        {folder} {compilation?.kernel}
        {compilation && <span class="configuration">{configOf(index)}</span>}
      </h3>
    );
  };
  return (
    <div class="with-list">
      <aside>
        <nav class="list" aria-label="Artifacts" ref={list}>
          {artifacts.map((artifact, index) => {
            const [folder, earlier] = [folderOf(artifact), artifacts[index - 1]];
            return (
              <Fragment key={artifact.name}>
                {folder !== (earlier ? folderOf(earlier) : "") && title(folder)}
                <button
                  type="button"
                  aria-current={artifact === current}
                  title={artifact.name}
                  onClick={() => show(artifact)}
                >
                  <span class="name">{artifact.name.slice(folder.length)}</span>
                  <small>{bytes(artifact.size)}</small>
                </button>
              </Fragment>
            );
          })}
        </nav>
        <footer>
          <a
            href={jobUrl(job.id, "reproducer")}
            download
            title="A zip file of the job's settings and of every file listed here"
          >
            <Icon name="download" /> Download everything
          </a>
        </footer>
      </aside>
      {current ? (
        <div class="pane">
          <div class="bar">
            <h2 class="mono">{current.name}</h2>
            <span class="spacer" />
            <a class="button quiet" href={artifactUrl(job.id, current.name)} download>
              <Icon name="download" /> Download
            </a>
          </div>
          <ArtifactView key={current.name} job={job.id} artifact={current} />
          <footer class="bar">
            <span class="facts">
              {bytes(current.size)} · SHA-256 <code class="whole">{current.sha256}</code>
            </span>
          </footer>
        </div>
      ) : (
        <Empty title="There is no such file">Choose one from the list.</Empty>
      )}
    </div>
  );
}
