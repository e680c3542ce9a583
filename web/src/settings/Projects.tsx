import { useEffect } from "preact/hooks";
import { api, body, session } from "../api/client";
import { here, link, param, setParams } from "../shell/router";
import { rereadSession } from "../shell/session";
import { Form, Labelled } from "../ui/forms";
import { Section } from "../ui/Section";
import { attempt } from "../ui/Toast";
import { Head } from "../ui/tables";
import { GuestLinks } from "./GuestLinks";
import { Members } from "./Members";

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
      {chosen && <GuestLinks project={chosen} />}
    </>
  );
}
