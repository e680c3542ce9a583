import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import type { Job } from "../api/types";
import { here } from "../shell/router";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import { useLoad } from "../ui/load";
import { copy } from "../ui/Toast";

const SHARES = "/api/v1/jobs/{job_id}/shares";

const Address = ({ label, url }: { label: string; url: string }) => (
  <div class="inline">
    <input readOnly aria-label={label} value={url} onFocus={(event) => event.currentTarget.select()} />
    <IconButton icon="copy" label="Copy" onClick={() => copy(url, "the link")} />
  </div>
);

export function ShareDialog({ job, onClose }: { job: Job; onClose: () => void }) {
  const path = { job_id: job.id };
  const shares = useLoad(() => body(api.GET(SHARES, { params: { path } })), [job.id]);
  const [made, setMade] = useState<{ id: string; url: string } | null>(null);
  const [problem, setProblem] = useState("");
  const change = (action: Promise<unknown>) => action.then(shares.reload, (error) => setProblem(error.message));
  const make = async () => {
    const { id, url } = await body(api.POST(SHARES, { params: { path }, body: {} }));
    const view = new URL(here({}), location.href);
    view.searchParams.set("share", new URL(url).searchParams.get("share") ?? "");
    setMade({ id, url: view.href });
  };
  const revoke = (share_id: string) => api.DELETE(`${SHARES}/{share_id}`, { params: { path: { ...path, share_id } } });
  return (
    <Dialog title="Share this view" onClose={onClose}>
      <h3>With the project {job.project}</h3>
      <Address label="Link for the project" url={new URL(here({}), location.href).href} />
      <h3>With anyone</h3>
      <p class="muted">A guest link opens this job, its source included, without a token. It is shown only once.</p>
      {shares.value?.map(({ id, person, expires_at }) => (
        <div key={id}>
          <div class="inline">
            <span>
              Made by {person}, {expires_at ? `until ${new Date(expires_at).toLocaleDateString("en-CA")}` : "for good"}
            </span>
            <span class="spacer" />
            <button type="button" class="quiet" onClick={() => change(revoke(id))}>
              Revoke
            </button>
          </div>
          {made?.id === id && <Address label="Guest link" url={made.url} />}
        </div>
      ))}
      {(problem || shares.error) && <p class="problem">{problem || shares.error?.message}</p>}
      <button type="button" onClick={() => change(make())}>
        Make a guest link
      </button>
    </Dialog>
  );
}
