import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import { mayChange } from "../api/roles";
import type { Job } from "../api/types";
import { here } from "../shell/router";
import { Dialog } from "../ui/Dialog";
import { day } from "../ui/format";
import { Copyable, ExpiryChoice, Form } from "../ui/forms";
import { useLoad } from "../ui/load";

const SHARES = "/api/v1/jobs/{job_id}/shares";

export const ShareDialog = ({ job, onClose }: { job: Job; onClose: () => void }) => (
  <Dialog title="Share this view" onClose={onClose}>
    <h3>
      With the project <code>{job.project}</code>
    </h3>
    <Copyable label="Link for the project" text={new URL(here({}), location.href).href} />
    {mayChange(job) && <GuestLinks job={job} />}
  </Dialog>
);

function GuestLinks({ job }: { job: Job }) {
  const path = { job_id: job.id };
  const shares = useLoad(() => body(api.GET(SHARES, { params: { path } })), [job.id]);
  const [made, setMade] = useState<Record<string, string>>({});
  const [problem, setProblem] = useState("");
  const make = async (field: (name: string) => string) => {
    const { id, url } = await body(api.POST(SHARES, { params: { path }, body: { days: +field("days") || null } }));
    const view = new URL(here({}), location.href);
    view.searchParams.set("share", new URL(url).searchParams.get("share") ?? "");
    setMade({ ...made, [id]: view.href });
    shares.reload();
  };
  const revoke = (share_id: string) =>
    api
      .DELETE(`${SHARES}/{share_id}`, { params: { path: { ...path, share_id } } })
      .then(shares.reload, (error) => setProblem(error.message));
  return (
    <>
      <h3>With anyone</h3>
      <p class="muted">A guest link opens this job, its source included, without a token. It is shown only once.</p>
      {shares.value?.map(({ id, person, created_at, expires_at }) => (
        <div key={id}>
          <div class="inline">
            <span>
              Made by {person} on {day(created_at)}, {expires_at ? `until ${day(expires_at)}` : "until it is revoked"}
            </span>
            <span class="spacer" />
            <button type="button" class="quiet" onClick={() => revoke(id)}>
              Revoke
            </button>
          </div>
          {made[id] && <Copyable label="Guest link" text={made[id]} />}
        </div>
      ))}
      {(problem || shares.error) && <p class="problem">{problem || shares.error?.message}</p>}
      <Form action="Make a guest link" onSubmit={make}>
        <ExpiryChoice />
      </Form>
    </>
  );
}
