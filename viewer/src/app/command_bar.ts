// The command lines that give the figures of a view.
import { type Trace, traces } from "../data/trace";
import { ask, named } from "../engine/engine";
import { type Child, h } from "../ui/dom";
import { copyButton } from "../ui/names";
import type { Command } from "../views/view";

function spelled(words: string[]): string {
  return ask("command", named(["kerntide", ...words])).headlines[0];
}

function fileOf({ name }: Trace): string {
  return name.startsWith("-") ? `./${name}` : name;
}

function comparisonLine(): string {
  const [before, after] = [false, true].map((isNew) =>
    traces()
      .filter((run) => run.isNew === isNew)
      .map(fileOf),
  );
  const [{ filter, isExtracted }] = traces();
  return [
    spelled(["compare", ...before, ...(after.length ? ["--vs", ...after] : [])]),
    isExtracted && filter,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Two thread filters would form a union, so a page's own filter is applied first, by `extract`. */
function lineOf(trace: Trace, { words, options }: Command): string {
  if (words[0] === "compare") return comparisonLine();
  const flags = options.flatMap(([name, value]) => [`--${name}`, String(value)]);
  const file = trace.isExtracted ? "part.tide" : fileOf(trace);
  // These two commands take a word before the trace.
  const place = words[0] === "annotate" || words[0] === "counters" ? 2 : 1;
  return spelled([...words.slice(0, place), file, ...words.slice(place), ...flags]);
}

export function commandLines(trace: Trace, commands: Command[]): Child[] {
  if (!commands.length) return [h("span", "muted", "No command gives what this view shows.")];
  const needsPart = trace.isExtracted && commands[0].words[0] !== "compare";
  const lines = [
    ...(needsPart
      ? [`${spelled(["extract", fileOf(trace), "-o", "part.tide"])} ${trace.filter}`]
      : []),
    ...commands.map((command) => lineOf(trace, command)),
  ];
  return lines.map((line) => h("div", {}, h("code", {}, line), copyButton("Copy", line)));
}
