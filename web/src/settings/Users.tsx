import { api, body, session } from "../api/client";
import type { Schemas } from "../api/types";
import { link } from "../shell/router";
import { rereadSession } from "../shell/session";
import { Form, Labelled } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Section } from "../ui/Section";
import { Pending } from "../ui/states";
import { attempt } from "../ui/Toast";
import { Head } from "../ui/tables";

/** The server's own user, who stays an admin so that nobody is locked out. */
const ADMIN = "admin";

/** Only the server's admins may list them. */
export const useUsers = () => useLoad(async () => (session.value?.is_admin ? body(api.GET("/api/v1/users")) : []), []);

export const WHAT_ENDS = "Their guest links and unfinished jobs there end for good.";

function question(user: string, { is_admin, disabled }: Schemas["UserUpdate"]) {
  const own = user === session.value?.person ? " That is you, and only another admin can undo it." : "";
  if (is_admin) return `Make ${user} a server admin? They can then read and delete every job, and manage everyone.`;
  if (is_admin === false)
    return `Remove ${user} as admin? They lose each project that they are not in. ${WHAT_ENDS}${own}`;
  if (disabled) return `Disable ${user}? They lose every project. ${WHAT_ENDS}${own}`;
  return `Enable ${user}? Their tokens work again.`;
}

export function Users() {
  const users = useUsers();
  if (!users.value) return <Pending of={users} />;
  const update = (user: string, change: Schemas["UserUpdate"]) =>
    confirm(question(user, change)) &&
    attempt(async () => {
      await api.PATCH("/api/v1/users/{user}", { params: { path: { user } }, body: change });
      await rereadSession();
      if (session.value?.is_admin) users.reload();
    });
  const add = (field: (name: string) => string) =>
    api.POST("/api/v1/users", { body: { name: field("name"), is_admin: false } }).then(users.reload);
  return (
    <>
      <Section title="Users">
        <p class="muted">
          A new user needs a token to sign in and a <a href="/settings/projects">project</a> to work in. The server's
          admins manage all of this, and are admins of every project.
        </p>
        <table>
          <Head titles={["Name", ""]} />
          <tbody>
            {users.value.map(({ name, is_admin, disabled }) => (
              <tr key={name}>
                <td class="breaks">
                  {name} {is_admin && <span class="badge advice">server admin</span>}
                  {disabled && <span class="badge error">disabled</span>}
                </td>
                <td class="figure choices">
                  {name !== ADMIN && (
                    <>
                      <button type="button" class="quiet" onClick={() => update(name, { is_admin: !is_admin })}>
                        {is_admin ? "Remove as admin" : "Make admin"}
                      </button>
                      <button type="button" class="quiet" onClick={() => update(name, { disabled: !disabled })}>
                        {disabled ? "Enable" : "Disable"}
                      </button>
                    </>
                  )}
                  <a class="button quiet" href={link("/settings/tokens", { user: name })}>
                    Tokens
                  </a>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Section>
      <Form action="Add user" onSubmit={add}>
        <Labelled label="Name of a new user">
          <input name="name" required maxLength={64} />
        </Labelled>
      </Form>
    </>
  );
}
