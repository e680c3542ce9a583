import { useState } from "preact/hooks";
import type { Option } from "../api/types";
import { useLoad } from "../ui/load";
import { Pending } from "../ui/states";
import type { Draft } from "./draft";
import { readOffers } from "./offers";

export function CompilerOptions({ draft }: { draft: Draft }) {
  const offers = useLoad(readOffers, []);
  const [search, setSearch] = useState("");
  const given = draft.settings.value.options ?? {};
  const [setAtFirst] = useState(given);
  if (!offers.value) return <Pending of={offers} />;
  const set = (name: string, value: string) => {
    const { [name]: _, ...others } = given;
    draft.set({ options: value ? { ...given, [name]: value } : others });
  };
  const shown = offers.value.options
    .filter(({ name, help }) => `${name} ${help}`.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => Number(b.name in setAtFirst) - Number(a.name in setAtFirst));
  return (
    <>
      <input
        type="search"
        aria-label="Filter the compiler's options"
        placeholder="Filter the compiler's options"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      {shown.map((option) => (
        <OptionRow
          key={option.name}
          option={option}
          value={String(given[option.name] ?? "")}
          onChange={(value) => set(option.name, value)}
        />
      ))}
    </>
  );
}

function OptionRow({ option, value, onChange }: { option: Option; value: string; onChange: (value: string) => void }) {
  const choices = option.type === "bool" ? ["true", "false"] : option.choices;
  const common = {
    value,
    "aria-label": option.name,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  return (
    <div class={value ? "option set" : "option"}>
      <code>{option.name}</code>
      {choices ? (
        <select {...common}>
          <option value="">unset</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : (
        <input {...common} placeholder="unset" />
      )}
      <p>
        {option.help}
        {option.minimum != null && option.maximum != null && ` From ${option.minimum} to ${option.maximum}.`}
        {option.default != null && ` The tool's default is ${option.default}.`}
      </p>
    </div>
  );
}
