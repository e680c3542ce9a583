// The API's reference, drawn from its OpenAPI document.

import { Fragment } from "preact";
import { send } from "../api/client";
import { absolute, prefixed } from "../shell/prefix";
import { param, setParams } from "../shell/router";
import { useCurrentInView } from "../ui/controls";
import { useLoad, useTitle } from "../ui/load";
import { Prose } from "../ui/Prose";
import { Pending } from "../ui/states";
import { Fields, ModelFields, modelsIn, type Schema, TypeOf } from "./schemas";

type Content = Record<string, { schema?: Schema; examples?: Record<string, { summary: string; value: unknown }> }>;
interface Operation {
  operationId: string;
  summary: string;
  description?: string;
  tags?: string[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}
interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

const DOCUMENT = "/api/v1/openapi.json";

export function Reference() {
  useTitle("API");
  const loading = useLoad<OpenApi>(async () => (await send(new Request(prefixed(DOCUMENT)))).json(), []);
  const list = useCurrentInView<HTMLElement>(loading.value);
  if (!loading.value) return <Pending of={loading} />;
  const models = loading.value.components.schemas;
  const routes = Object.entries(loading.value.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
  );
  const route = routes.find(({ operationId }) => operationId === param("route")) ?? routes[0];
  if (!route) return null;
  const { parameters = [], requestBody, responses } = route;
  const bodies = Object.entries(requestBody?.content ?? {});
  const url = absolute(route.path);
  return (
    <div class="with-list">
      <aside>
        <nav class="list" aria-label="Routes" ref={list}>
          {[...new Set(routes.map(({ tags }) => tags?.[0]))].map((tag) => (
            <Fragment key={tag}>
              <h3>{tag}</h3>
              {routes
                .filter(({ tags }) => tags?.[0] === tag)
                .map((each) => (
                  <button
                    type="button"
                    key={each.operationId}
                    aria-current={each === route}
                    onClick={() => setParams({ route: each.operationId })}
                  >
                    <span class="name">{each.summary}</span>
                    <small>{each.method}</small>
                  </button>
                ))}
            </Fragment>
          ))}
        </nav>
        <footer>
          <a href={DOCUMENT}>openapi.json</a> · <a href="/static/licences.txt">Licences</a>
        </footer>
      </aside>
      <div class="page reference" key={route.operationId}>
        <h1 class="mono">
          {route.method} {route.path}
        </h1>
        <Prose text={route.description} />
        <pre>
          curl {route.method === "GET" ? "" : `-X ${route.method} `}-H "Authorization: Bearer $NPUBOLT_TOKEN"{" "}
          {requestBody && "--json @request.json "}'{url}'
        </pre>
        {parameters.length > 0 && <h2>Parameters</h2>}
        <Fields
          fields={parameters.map(({ name, required, description, schema, in: place }) => ({
            name,
            required,
            schema: { ...schema, description },
            place,
          }))}
        />
        {bodies.map(([type, { schema = {}, examples = {} }]) => (
          <Fragment key={type}>
            <h2>
              Body <span class="muted">{type}</span> {schema.$ref && <TypeOf schema={schema} />}
            </h2>
            <ModelFields model={schema} />
            {Object.values(examples).map(({ summary, value }) => (
              <details key={summary}>
                <summary>{summary}</summary>
                <pre>{JSON.stringify(value, null, 2)}</pre>
              </details>
            ))}
          </Fragment>
        ))}
        <h2>Answers</h2>
        <Fields
          fields={Object.entries(responses).map(([name, { description, content = {} }]) => {
            const [type = "no body", { schema = {} } = {}] = Object.entries(content)[0] ?? [];
            return { name, schema: { ...(type.endsWith("json") ? schema : { type }), description } };
          })}
        />
        {modelsIn(route, models).map((name) => (
          <section key={name} id={name}>
            <h2 class="mono">{name}</h2>
            <ModelFields model={models[name] ?? {}} />
          </section>
        ))}
      </div>
    </div>
  );
}
