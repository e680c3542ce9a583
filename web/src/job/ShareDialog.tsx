import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import { mayChange } from "../api/roles";
import type { Job, Schemas } from "../api/types";
import { absolute } from "../shell/prefix";
import { here } from "../shell/router";
import { Dialog } from "../ui/Dialog";
import { day } from "../ui/format";
import { Copyable, ExpiryChoice, Form } from "../ui/forms";
import { useLoad } from "../ui/load";

const SHARES = "/api/v1/jobs/{job_id}/shares";

export const until = ({ expires_at }: Schemas["Share"]) => `until ${expires_at ? day(expires_at) : "it is revoked"}`;

export const revokeLink = ({ job_id, id }: Schemas["Share"]) =>
  api.DELETE(`${SHARES}/{share_id}`, { params: { path: { job_id, share_id: id } } });

export const ShareDialog = ({ job, onClose }: { job: Job; onClose: () => void }) => (
  <Dialog title="Share this view" onClose={onClose}>
    <h3>
      With the project <code>{job.project}</code>
    </h3>
    <Copyable label="Link for the project" text={absolute(here({}))} />
    {mayChange(job) && <GuestLinks job={job} />}
  </Dialog>
);

function GuestLinks({ job }: { job: Job }) {
  const path = { job_id: job.id };
  const shares = useLoad(() => body(api.GET(SHARES, { params: { path } })), [job.id]);
  const [made, setMade] = useState<Record<string, string>>({});
  const [problem, setProblem] = useState("");
  const make = async (field: (name: string) => string) => {
    const { id, url } = await body(api.POST(SHARES, { params: { path }, body: { days: +field("days") } }));
    const view = new URL(absolute(here({})));
    view.searchParams.set("share", new URL(url).searchParams.get("share") ?? "");
    setMade({ ...made, [id]: view.href });
    shares.reload();
  };
  const revoke = (link: Schemas["Share"]) => revokeLink(link).then(shares.reload, (error) => setProblem(error.message));
  return (
    <>
      <h3>With anyone</h3>
      <p class="muted">
        A guest link opens this job without a token. It shows the source and the output, but not the values of the
        environment. It ends early if you lose your access, and is shown only once.
      </p>
      {shares.value?.map((link) => (
        <div key={link.id}>
          <div class="inline">
            <span>
              Made by {link.person} on {day(link.created_at)}, {until(link)}
            </span>
            <span class="spacer" />
            <button type="button" class="quiet" onClick={() => revoke(link)}>
              Revoke
            </button>
          </div>
          {made[link.id] && <Copyable label="Guest link" text={made[link.id] ?? ""} />}
        </div>
      ))}
      {(problem || shares.error) && <p class="problem">{problem || shares.error?.message}</p>}
      <Form action="Make a guest link" onSubmit={make}>
        <ExpiryChoice usual={30} />
      </Form>
    </>
  );
}
