// JSON Schema, as tables.
import { Fragment } from "preact";
import { Prose } from "../ui/Prose";

export interface Schema {
  $ref?: string;
  type?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  prefixItems?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

/** The names of the models that something refers to, directly or through others. */
export function modelsIn(root: unknown, models: Record<string, Schema>): string[] {
  const named = (part: unknown) => JSON.stringify(part ?? null).match(/(?<=#\/components\/schemas\/)[\w-]+/g) ?? [];
  const names = new Set<string>(named(root));
  for (const name of names) for (const inner of named(models[name])) names.add(inner);
  return [...names];
}

export function TypeOf({ schema }: { schema: Schema }) {
  const { $ref, anyOf, items, prefixItems, additionalProperties: values } = schema;
  const joined = (parts: Schema[], separator: string) =>
    parts.map((part, place) => (
      <Fragment key={place}>
        {place > 0 && separator}
        <TypeOf schema={part} />
      </Fragment>
    ));
  const name = $ref?.split("/").at(-1);
  if (name) return <a href={`#${name}`}>{name}</a>;
  if (anyOf) return <>{joined(anyOf, " | ")}</>;
  if (prefixItems) return <>[{joined(prefixItems, ", ")}]</>;
  if (items) return <>[{joined([items], "")}, …]</>;
  if (typeof values === "object")
    return (
      <>
        {"{name: "}
        {joined([values], "")}
        {"}"}
      </>
    );
  const choices = schema.enum ?? (schema.const === undefined ? null : [schema.const]);
  return <>{choices?.map((choice) => JSON.stringify(choice)).join(" | ") ?? schema.type ?? "any"}</>;
}

export function Fields({ fields }: { fields: { name: string; schema: Schema; required?: boolean; place?: string }[] }) {
  return (
    <table>
      <tbody>
        {fields.map(({ name, schema, required, place }) => (
          <tr key={name}>
            <td>
              <code>{name}</code> <small>{[place, required && "required"].filter(Boolean).join(", ")}</small>
            </td>
            <td class="mono">
              <TypeOf schema={schema} />
              {schema.default != null && <span class="muted"> = {JSON.stringify(schema.default)}</span>}
            </td>
            <td>
              <Prose text={schema.description} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export const ModelFields = ({ model: { description, properties = {}, required = [] } }: { model: Schema }) => (
  <>
    {description && <Prose text={description} />}
    <Fields
      fields={Object.entries(properties).map(([name, schema]) => ({ name, schema, required: required.includes(name) }))}
    />
  </>
);
