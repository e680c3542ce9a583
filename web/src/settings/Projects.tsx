import { useEffect } from "preact/hooks";
import { api, body, session } from "../api/client";
import type { Role } from "../api/roles";
import type { Schemas } from "../api/types";
import { here, link, param, setParams } from "../shell/router";
import { rereadSession } from "../shell/session";
import { Form, Labelled } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Section } from "../ui/Section";
import { Pending } from "../ui/states";
import { attempt } from "../ui/Toast";
import { Head } from "../ui/tables";
import { useUsers } from "./Users";

const MEMBERS = "/api/v1/projects/{project}/members";

/** A form starts with the first, and members are the usual case. */
const RoleOptions = () => (
  <>
    <option>member</option>
    <option>viewer</option>
    <option>admin</option>
  </>
);

export function Projects() {
  useEffect(() => void attempt(rereadSession), []);
  const { projects = [], is_admin } = session.value ?? {};
  const chosen = projects.find(({ name }) => name === param("project")) ?? projects[0];
  const add = async (field: (name: string) => string) => {
    const { name } = await body(api.POST("/api/v1/projects", { body: { name: field("name") } }));
    await rereadSession();
    setParams({ project: name });
  };
  const remove = (project: string) =>
    confirm(`Delete the project ${project}? It must have no jobs.`) &&
    attempt(() => api.DELETE("/api/v1/projects/{project}", { params: { path: { project } } }).then(rereadSession));
  return (
    <>
      <Section title="Projects">
        <p class="muted">
          A project's jobs are seen by its people alone. Viewers read them, members also run them, and admins also
          choose the people.
        </p>
        {chosen ? (
          <table class="rows">
            <Head titles={["Name", "Your role", ""]} />
            <tbody>
              {projects.map(({ name, role }) => (
                <tr key={name} aria-current={name === chosen.name}>
                  <td class="breaks">
                    <a href={here({ project: name })}>{name}</a>
                  </td>
                  <td>{role}</td>
                  <td class="figure">
                    <a class="button quiet" href={link("/history", { project: name })}>
                      Jobs
                    </a>
                    {is_admin && (
                      <button type="button" class="quiet" onClick={() => remove(name)}>
                        Delete
                      </button>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        ) : (
          <p class="none">You are in no project. Ask a project's admin to add you.</p>
        )}
      </Section>
      {is_admin && (
        <Form action="Add project" onSubmit={add}>
          <Labelled label="Name of a new project">
            <input name="name" required maxLength={64} />
          </Labelled>
        </Form>
      )}
      {chosen && <Members key={chosen.name} project={chosen} />}
    </>
  );
}

function Members({ project: { name: project, role: own } }: { project: Schemas["Project"] }) {
  const members = useLoad(() => body(api.GET(MEMBERS, { params: { path: { project } } })), []);
  const users = useUsers().value ?? [];
  const at = (user: string) => ({ params: { path: { project, user } } });
  const set = (user: string, role: string) =>
    api.PUT(`${MEMBERS}/{user}`, { ...at(user), body: { role: role as Role } });
  const change = async (user: string, action: () => Promise<unknown>) => {
    const isOwn = user === session.value?.person && !session.value.is_admin;
    if (!isOwn || confirm("That is you, and only another admin can undo it. Go on?"))
      await attempt(() => action().then(rereadSession));
    members.reload();
  };
  const remove = (user: string) =>
    confirm(`Take ${user} out of ${project}? The guest links that they made there end too.`) &&
    change(user, () => api.DELETE(`${MEMBERS}/{user}`, at(user)));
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
                          onChange={({ currentTarget: { value } }) => change(user, () => set(user, value))}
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
        <Form action="Add to the project" onSubmit={(field) => set(field("user"), field("role")).then(members.reload)}>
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
