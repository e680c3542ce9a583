import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { revokeLink, until } from "../job/ShareDialog";
import { day } from "../ui/format";
import { useLoad, useRefresh } from "../ui/load";
import { Section } from "../ui/Section";
import { Pending } from "../ui/states";
import { attempt } from "../ui/Toast";
import { Head } from "../ui/tables";

export function GuestLinks({ project: { name: project, role } }: { project: Schemas["Project"] }) {
  const links = useLoad(
    () => body(api.GET("/api/v1/projects/{project}/shares", { params: { path: { project } } })),
    [project],
  );
  useRefresh(links); // a change of the people above can end some
  return (
    <Section title={`Guest links of ${project}`}>
      {!links.value ? (
        <Pending of={links} />
      ) : !links.value.length ? (
        <p class="none">No job is shared outside the project.</p>
      ) : (
        <table>
          <Head titles={["Job", "Made", "Works", ""]} />
          <tbody>
            {links.value.map((link) => (
              <tr key={link.id}>
                <td class="breaks">
                  <a href={`/jobs/${link.job_id}`}>{link.job_name}</a>
                </td>
                <td class="breaks muted">
                  by {link.person} on {day(link.created_at)}
                </td>
                <td class="muted">{until(link)}</td>
                <td class="figure">
                  {role !== "viewer" && (
                    <button
                      type="button"
                      class="quiet"
                      onClick={() => attempt(() => revokeLink(link)).then(links.reload)}
                    >
                      Revoke
                    </button>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Section>
  );
}
