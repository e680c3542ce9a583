import { param, setParams } from "../shell/router";
import { Prose } from "../ui/Prose";
import { selectLine, spell } from "../workbench/marks";
import type { Stop, Summary } from "./api";

const Pairs = ({ of }: { of: Record<string, string> }) => (
  <>
    {Object.entries(of).map(([name, value]) => (
      <span key={name}>
        <span class="muted">{name}</span> {value}
      </span>
    ))}
  </>
);

function Symbols({ stop, kind }: { stop: Stop; kind: Stop["symbols"][number]["kind"] }) {
  const shown = param("print") ?? stop.suggested;
  return (
    <>
      {stop.symbols
        .filter((each) => each.kind === kind)
        .map(({ name, text, note, is_tile }) =>
          is_tile ? (
            <button
              type="button"
              key={name}
              title={[name, text, note].filter(Boolean).join(", ")}
              aria-pressed={name === shown}
              onClick={() => setParams({ print: name })}
            >
              {kind === "access" && <span class="muted">{name}</span>}
              {kind === "operand" && note && <span class="muted">result</span>}
              {kind === "operand" || kind === "access" || name.startsWith("$") ? text : name}
            </button>
          ) : (
            <span key={name} title={`${name}, ${note}`}>
              {text}
            </span>
          ),
        )}
    </>
  );
}

export function State({ stop, summary }: { stop: Stop; summary: Summary }) {
  const { instruction } = stop;
  const has = (kind: string) => stop.symbols.some((each) => each.kind === kind);
  return (
    <div class="stop">
      {stop.findings.map(({ kind, severity, message }) => (
        <div key={message} class={`banner ${severity}`}>
          <span class="badge">{kind}</span>
          <Prose text={message} />
        </div>
      ))}
      <dl>
        <dt>Source</dt>
        <dd>
          {stop.stack.map((line, depth) => (
            <button type="button" key={spell(line)} class="quiet" onClick={() => selectLine(line)}>
              {depth > 0 && "called from "}
              {spell(line)}
            </button>
          ))}
        </dd>
        <dt>Operation</dt>
        <dd>
          <strong>{stop.operation}</strong>
          <Symbols stop={stop} kind="operand" />
        </dd>
        <dt>Instruction</dt>
        <dd class="instruction">
          <strong>{instruction.name}</strong>
          <span class="badge" title="Its pipe">
            {instruction.pipe}
          </span>
          <Pairs of={instruction.operands} />
          <Symbols stop={stop} kind="access" />
        </dd>
        <dt>Registers</dt>
        <dd>
          <Pairs of={stop.registers} />
        </dd>
        <dt>Flags</dt>
        <dd>
          {stop.flags.map((flag) => (
            <span key={flag} class="flag">
              {flag.replace("->", "→")}
            </span>
          ))}
          {!stop.flags.length && <span class="muted">none pending</span>}
        </dd>
        <dt>Arguments</dt>
        <dd>
          <Symbols stop={stop} kind="tensor" />
          <Pairs of={summary.scalars} />
        </dd>
        <dt>Variables</dt>
        <dd>{has("variable") ? <Symbols stop={stop} kind="variable" /> : <span class="muted">none yet</span>}</dd>
        <dt>Buffers</dt>
        <dd>{has("buffer") ? <Symbols stop={stop} kind="buffer" /> : <span class="muted">none yet</span>}</dd>
      </dl>
    </div>
  );
}
