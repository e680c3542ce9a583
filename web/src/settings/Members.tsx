import { api, body, session } from "../api/client";
import type { Role } from "../api/roles";
import type { Schemas } from "../api/types";
import { rereadSession } from "../shell/session";
import { Form, Labelled } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Section } from "../ui/Section";
import { Pending } from "../ui/states";
import { attempt } from "../ui/Toast";
import { useUsers, WHAT_ENDS } from "./Users";

const MEMBERS = "/api/v1/projects/{project}/members";

/** A form starts with the first, and members are the usual case. */
const RoleOptions = () => (
  <>
    <option>member</option>
    <option>viewer</option>
    <option>admin</option>
  </>
);

export function Members({ project: { name: project, role: own } }: { project: Schemas["Project"] }) {
  const members = useLoad(() => body(api.GET(MEMBERS, { params: { path: { project } } })), []);
  const users = useUsers().value ?? [];
  const at = (user: string) => ({ params: { path: { project, user } } });
  const add = (field: (name: string) => string) =>
    api
      .POST(MEMBERS, { params: { path: { project } }, body: { user: field("user"), role: field("role") as Role } })
      .then(members.reload);
  const change = async (user: string, question: string, action: () => Promise<unknown>) => {
    const isOwn = user === session.value?.person && !session.value.is_admin;
    const warning = isOwn ? " That is you, and only another admin can undo it." : "";
    if (confirm(question + warning)) await attempt(() => action().then(rereadSession));
    members.reload();
  };
  const setRole = (user: string, role: Role) =>
    change(user, `Give ${user} the role ${role} in ${project}?${role === "viewer" ? ` ${WHAT_ENDS}` : ""}`, () =>
      api.PUT(`${MEMBERS}/{user}`, { ...at(user), body: { role } }),
    );
  const remove = (user: string) =>
    change(user, `Take ${user} out of ${project}? ${WHAT_ENDS}`, () => api.DELETE(`${MEMBERS}/{user}`, at(user)));
  return (
    <>
      <Section title={`People of ${project}`}>
        {!members.value ? (
          <Pending of={members} />
        ) : !members.value.length ? (
          <p class="none">Nobody but the server's admins.</p>
        ) : (
          <table>
            <tbody>
              {members.value.map(({ user, role }) => (
                <tr key={user}>
                  <td class="breaks">{user}</td>
                  <td class="figure">
                    {own === "admin" ? (
                      <>
                        <select
                          aria-label={`Role of ${user}`}
                          value={role}
                          onChange={({ currentTarget: { value } }) => setRole(user, value as Role)}
                        >
                          <RoleOptions />
                        </select>{" "}
                        <button type="button" class="quiet" onClick={() => remove(user)}>
                          Remove
                        </button>
                      </>
                    ) : (
                      role
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Section>
      {own === "admin" && (
        <Form action="Add to the project" onSubmit={add}>
          <Labelled label="User">
            <input name="user" required maxLength={64} list="users" />
          </Labelled>
          <datalist id="users">
            {users.map(({ name }) => (
              <option key={name} value={name} />
            ))}
          </datalist>
          <Labelled label="Role">
            <select name="role">
              <RoleOptions />
            </select>
          </Labelled>
        </Form>
      )}
    </>
  );
}
