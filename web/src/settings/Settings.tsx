import { session } from "../api/client";
import { useTitle } from "../ui/load";
import { Empty } from "../ui/states";
import { Projects } from "./Projects";
import { Tokens } from "./Tokens";
import { Users } from "./Users";
import { Workers } from "./Workers";

export function Settings({ parts: [wanted] }: { parts: (string | undefined)[] }) {
  useTitle("Settings");
  const { is_admin, manages_tokens } = session.value ?? {};
  const sections = [
    { id: "tokens", title: "Tokens", View: Tokens, shown: manages_tokens },
    { id: "projects", title: "Projects", View: Projects, shown: session.value },
    { id: "users", title: "Users", View: Users, shown: is_admin },
    { id: "workers", title: "Workers", View: Workers, shown: is_admin },
  ].filter(({ shown }) => shown);
  const current = sections.find(({ id }) => !wanted || id === wanted);
  return (
    <div class="pane">
      <div class="bar">
        <nav class="tabs" aria-label="Settings">
          {sections.map(({ id, title }) => (
            <a key={id} href={`/settings/${id}`} aria-current={id === current?.id}>
              {title}
            </a>
          ))}
        </nav>
      </div>
      {current ? (
        <div class="page administration">
          <current.View />
        </div>
      ) : (
        <Empty title="Your token does not open this page">Ask the server's admin.</Empty>
      )}
    </div>
  );
}
