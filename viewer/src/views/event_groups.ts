// The table of `events --by`, and the controls that say what to group by.
import { type Answer, keyOfColumn, type PackedColumn, type Row, textIn } from "../engine/answer";
import type { Option } from "../engine/engine";
import { state } from "../state";
import { type Column, longest, numberColumn, textColumn } from "../ui/columns";
import { dropdown, pathText } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { count, duration, figure } from "../ui/format";
import type { Kind } from "./event_kinds";

/** Nobody would read more groups than this, and `events --by` lists them all. */
export const MAX_GROUPS = 10_000;
const OWN_KEYS = [
  "event",
  "provider",
  "process",
  "thread",
  "pool",
  "pid",
  "tid",
  "cpu",
  "function",
];
// The engine's own column names. A field with one of these gets the prefix `fields.`.
const TAKEN = [...OWN_KEYS, "time_ns", "duration_ns", "stack_id", "fields"];
const FIGURES: Record<string, string> = {
  count: "Count",
  sum: "Sum",
  p50: "Median",
  p90: "90%",
  p99: "99%",
  max: "Max",
};

export function chosenKeys(): string[] {
  return state.get("by").split(",").filter(Boolean);
}

export function groupOptions(): Option[] {
  const value = state.get("value");
  return [["by", chosenKeys().join(",")], ...(value ? [["value", value] as Option] : [])];
}

export function groupControls(kinds: Kind[]): Child[] {
  const names = kinds
    .flatMap(({ fields }) => fields.split(" "))
    .filter((name) => name && name !== "duration_ns");
  const fields = [...new Set(names)].map((name) =>
    TAKEN.includes(name) ? `fields.${name}` : name,
  );
  const keys = chosenKeys();
  const keyChooser = (place: number): HTMLElement =>
    dropdown(
      place ? "Then group by" : "Group by",
      [...new Set(["", ...fields, ...OWN_KEYS, keys[place] ?? ""])].map((key) => ({
        label: key
          ? `${place ? "and" : "Grouped by"} ${key}`
          : place
            ? "and nothing else"
            : "Each event",
        isChosen: key === (keys[place] ?? ""),
        changes: { by: [...keys.slice(0, place), key].filter(Boolean).join(","), sort: "" },
      })),
    );
  const value = state.get("value");
  return [
    keyChooser(0),
    keys.length > 0 && keyChooser(1),
    keys.length > 0 &&
      dropdown(
        "Value",
        [...new Set(["", ...fields, value])].map((name) => ({
          label: `Figures of ${name || "the duration"}`,
          isChosen: name === value,
          changes: { value: name },
        })),
      ),
  ];
}

function figureColumn({ name, isText, isTime }: PackedColumn, rows: Row[]): Column<Row> {
  const value = (row: Row): number | null => (row[name] === null ? null : Number(row[name]));
  const format = name === "count" ? count : isTime ? duration : figure;
  const width =
    24 +
    7.5 *
      longest(
        rows.slice(0, 50),
        (row) => (isText ? textIn(row, name) : format(value(row) ?? 0)).length,
      );
  const column = numberColumn(FIGURES[name], value, format, Math.max(72, Math.ceil(width)));
  const most = longest(rows, (row) => value(row) ?? 0);
  return {
    ...column,
    spare: name === "p90" ? 1 : undefined,
    // A number too large for a double comes as text, with every digit.
    show: isText ? (row) => textIn(row, name) : undefined,
    bar: name === "sum" || name === "count" ? (row) => (value(row) ?? 0) / most || 0 : undefined,
  };
}

export function groupColumns(answer: Answer, rows: Row[]): Column<Row>[] {
  const columns = answer.columns("groups");
  const keyCount = columns.findIndex(({ name }) => name === "count");
  const figures = columns
    .slice(keyCount)
    .filter(
      ({ name }) => FIGURES[name] && (name === "count" || rows.some((row) => row[name] !== null)),
    );
  return [
    ...columns.slice(0, keyCount).map(({ name }) =>
      textColumn<Row>(name, (row) => (row[keyOfColumn(name)] === null ? null : textIn(row, name)), {
        nameMargin: name === "function" ? 0 : undefined,
        show: (row, text) =>
          row[keyOfColumn(name)] === null
            ? h("span", "muted", "none")
            : text.startsWith("/")
              ? pathText(text)
              : text || '""',
      }),
    ),
    ...figures.map((column) => figureColumn(column, rows)),
  ];
}

export interface GroupMembers {
  conditions: string[];
  /** By the engine's own keys, such as `event` and `tid`. */
  own: Row;
}

/** What the events of a group have in common. */
export function membersOf(answer: Answer, row: Row): GroupMembers {
  const members: GroupMembers = { conditions: [], own: {} };
  chosenKeys().forEach((key, index) => {
    const value = row[keyOfColumn(answer.columns("groups")[index].name)];
    if (value === null) return;
    if (OWN_KEYS.includes(key)) members.own[key] = value;
    else members.conditions.push(`${key.replace(/^fields\./, "")}=${value}`);
  });
  return members;
}
