import { useState } from "preact/hooks";
import { api, body, session } from "../api/client";
import type { Role } from "../api/roles";
import type { Schemas } from "../api/types";
import { absolute } from "../shell/prefix";
import { param, setParams } from "../shell/router";
import { Ago } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { day } from "../ui/format";
import { Copyable, ExpiryChoice, Form, Labelled } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Section } from "../ui/Section";
import { Pending } from "../ui/states";
import { attempt } from "../ui/Toast";
import { Head } from "../ui/tables";
import { useUsers } from "./Users";

const POWERS: Record<Role, string> = {
  admin: "all that its user may",
  member: "read and run jobs",
  viewer: "only read",
};

export function Tokens() {
  const { person = "", is_admin, projects = [] } = session.value ?? {};
  const user = (is_admin && param("user")) || person;
  const users = useUsers().value;
  const tokens = useLoad(() => body(api.GET("/api/v1/tokens", { params: { query: { user } } })), [user]);
  const [issued, setIssued] = useState<Schemas["IssuedToken"] | null>(null);
  const issue = async (field: (name: string) => string) => {
    const limits = { project: field("project") || null, role: field("role") as Role, days: +field("days") || null };
    setIssued(await body(api.POST("/api/v1/tokens", { body: { name: field("name"), user, ...limits } })));
    tokens.reload();
  };
  const revoke = ({ id, name }: Schemas["Token"]) =>
    confirm(`Revoke the token ${name}? Whatever signed in with it loses access, and its guest links end.`) &&
    attempt(() => api.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id: id } } })).then(tokens.reload);
  return (
    <>
      <Section title={user === person ? "Your tokens" : `Tokens of ${user}`}>
        <div class="inline">
          <p class="muted">
            A token signs in to this app, and is <code>NPUBOLT_TOKEN</code> for the command line and CI.
          </p>
          <span class="spacer" />
          {users && users.length > 1 && (
            <select aria-label="User" value={user} onChange={(event) => setParams({ user: event.currentTarget.value })}>
              {users.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
        </div>
        {!tokens.value ? (
          <Pending of={tokens} />
        ) : !tokens.value.length ? (
          <p class="none">
            {user} has no tokens{user === "admin" && " besides the server's own"}.
          </p>
        ) : (
          <table class="cards">
            <Head titles={["Name", "Project", "May do", "Made", "Last used", "Expires", ""]} />
            <tbody>
              {tokens.value.map((token) => (
                <tr key={token.id}>
                  <td class="breaks">{token.name}</td>
                  <td data-title="Project">{token.project ?? <span class="muted">all</span>}</td>
                  <td data-title="May do">{POWERS[token.role]}</td>
                  <td class="muted" data-title="Made">
                    {day(token.created_at)}
                  </td>
                  <td class="muted" data-title="Last used">
                    {token.used_at ? <Ago time={token.used_at} /> : "never"}
                  </td>
                  <td class="muted" data-title="Expires">
                    {token.expires_at ? day(token.expires_at) : "never"}{" "}
                    {Date.parse(token.expires_at ?? "") < Date.now() && <span class="badge error">expired</span>}
                  </td>
                  <td class="figure">
                    <button type="button" class="quiet" onClick={() => revoke(token)}>
                      Revoke
                    </button>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Section>
      <Form action="Make a token" onSubmit={issue}>
        <Labelled label="What it is for">
          <input name="name" required maxLength={100} placeholder="laptop" />
        </Labelled>
        <Labelled label="Project">
          <select name="project">
            <option value="">all</option>
            {projects.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Labelled>
        <Labelled label="May do">
          <select name="role">
            {Object.entries(POWERS).map(([role, power]) => (
              <option key={role} value={role}>
                {power}
              </option>
            ))}
          </select>
        </Labelled>
        <ExpiryChoice />
      </Form>
      {issued && (
        <Dialog title={`${issued.name}, for ${issued.user}`} onClose={() => setIssued(null)}>
          <p class="muted">Copy it now: it is shown only this once.</p>
          <h3>Token</h3>
          <Copyable label="New token" text={issued.secret} />
          <h3>The same, as a link that signs in</h3>
          <Copyable label="Sign-in link" text={absolute(`/#token=${issued.secret}`)} />
        </Dialog>
      )}
    </>
  );
}
