import { api, body } from "../api/client";
import { link } from "../shell/router";
import { Ago } from "../ui/controls";
import { count } from "../ui/format";
import { useLoad, useRefresh } from "../ui/load";
import { Section } from "../ui/Section";
import { Pending } from "../ui/states";
import { Head } from "../ui/tables";

const LOOKS = {
  starting: "running",
  ready: "passed",
  paused: "error",
  draining: "error",
  refusing: "failed",
  gone: "",
};

export function Workers() {
  const loading = useLoad(() => Promise.all([body(api.GET("/api/v1/workers")), body(api.GET("/api/v1/queue"))]), []);
  useRefresh(loading);
  if (!loading.value) return <Pending of={loading} />;
  const [workers, queue] = loading.value;
  return (
    <Section title="Workers">
      {queue.oldest_at ? (
        <p>
          <a href={link("/history", { status: "queued" })}>{count(queue.length, "job")} in the queue</a>. The oldest
          came <Ago time={queue.oldest_at} />.
        </p>
      ) : (
        <p class="muted">The queue is empty.</p>
      )}
      {loading.error && <p class="problem">This may be out of date. {loading.error.message}</p>}
      {workers.length ? (
        <table>
          <Head titles={["State", "Name", "Running", "Takes", "Last heard"]} />
          <tbody>
            {workers.map(({ name, state, problem, offers, versions, slots, running, seen_at }) => (
              <tr key={name}>
                <td class="tight">
                  <span class={`status ${LOOKS[state]}`}>{state}</span>
                </td>
                <td class="breaks">
                  {name}
                  {problem && <p class="problem">{problem}</p>}
                </td>
                <td class="tight">
                  {running} of {slots}
                </td>
                <td class="offers">
                  <details>
                    <summary>
                      {[...(offers.executor ?? []), count(offers.target?.length ?? 0, "target")].join(", ")}
                    </summary>
                    {Object.entries({ ...versions, ...offers }).map(([setting, values]) => (
                      <p key={setting}>
                        <span class="muted">{setting}</span> {[values].flat().join(", ")}
                      </p>
                    ))}
                  </details>
                </td>
                <td class="figure muted">
                  <Ago time={seen_at} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <p class="none">
          No worker has been heard from, so jobs wait. <code>npubolt-server worker</code> starts one.
        </p>
      )}
    </Section>
  );
}
