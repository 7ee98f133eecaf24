// The bar that shows the selection, with a control to clear each part of it.
import { sourceLabel, type Trace, traces } from "../data/trace";
import { pickedTasks, type TaskKey, taskOf } from "../picks";
import type { Aspect, Selection } from "../selection";
import { type Changes, choosingTrace, NO_TASKS, state } from "../state";
import { chip, dropdown } from "../ui/controls";
import { button, type Child, h } from "../ui/dom";
import { counted } from "../ui/format";
import { moment } from "../ui/time";
import { openPicker } from "./picker";

const UNAPPLIED: [Aspect, string][] = [
  ["tasks", "Processes and threads do not apply here"],
  ["cpus", "CPUs do not apply here"],
  ["mode", "The mode does not apply here"],
];

function partChip(label: string, changes: Changes): HTMLElement {
  return chip(label, "Let go of this part of the selection", changes);
}

function tasksLabel(trace: Trace, key: TaskKey): string {
  const [{ id, name }, ...others] = pickedTasks(key);
  const noun = key === "pids" ? "process" : "thread";
  if (others.length)
    return key === "pids" ? `${others.length + 1} processes` : counted(others.length + 1, noun);
  const names = trace
    .threads()
    .map((thread) => taskOf(key, thread))
    .filter((task) => task.id === id);
  const own = name ?? [...new Set(names.map((task) => task.name))].join(", then ");
  return `${key === "pids" || !own ? `${noun} ` : ""}${own} ${id}`;
}

function traceChooser(trace: Trace): Child {
  const hasSides = traces().some(({ isNew }) => isNew);
  return (
    traces().length > 1 &&
    dropdown(
      "Trace",
      traces().map((run) => ({
        label: run.name + (!hasSides ? "" : run.isNew ? " (new)" : " (old)"),
        isChosen: run === trace,
        changes: choosingTrace(run.index),
      })),
    )
  );
}

function choosers({ trace, source }: Selection): Child[] {
  const sources = trace.sources().filter((each) => each.is_counted);
  const modes = ["", "user", "kernel", ...(trace.facts().is_whole_system ? ["idle"] : [])];
  return [
    traceChooser(trace),
    sources.length > 1 &&
      dropdown(
        "Sample source",
        sources.map((each) => ({
          label: sourceLabel(each),
          isChosen: each === source,
          changes: { source: each.name },
        })),
      ),
    trace.has("samples") &&
      dropdown(
        "Mode of the samples",
        modes.map((mode) => ({
          label: mode ? `Only ${mode}` : "All modes",
          isChosen: mode === state.get("mode"),
          changes: { mode },
        })),
      ),
    trace.threads().length > 1 &&
      h(
        "div",
        "segmented",
        button({ title: "Pick processes and threads (P)" }, "Threads…", openPicker),
      ),
  ];
}

/** The chip for the filters that the page was made with, which cannot be cleared. */
function partOf({ filter }: Trace): Child {
  const title = `This page was made with ${filter}, and holds only that part of the trace.`;
  return filter && h("span", { class: "chip part hint", title }, `Made with ${filter}`);
}

export function comparisonScope(trace: Trace): Child[] {
  const what = trace.filter ? "That part of each run is" : "Whole runs are";
  return [
    partOf(trace),
    h(
      "span",
      "muted hint",
      `${what} compared. A selection belongs to one trace, and does not apply here.`,
    ),
  ];
}

export function filterControls(selection: Selection, followed: Aspect[]): Child[] {
  const { trace, from, to } = selection;
  const at = (time: number): string => moment(trace.clock(), time, (to - from) / 100 || 1);
  const chips = [
    selection.hasRange && partChip(`${at(from)} to ${at(to)}`, { from: "", to: "" }),
    ...(["pids", "tids"] as const).map(
      (key) => state.list(key).length > 0 && partChip(tasksLabel(trace, key), NO_TASKS),
    ),
    selection.narrows("cpus") && partChip(`CPU ${state.list("cpus").join(", ")}`, { cpus: "" }),
    ...UNAPPLIED.map(
      ([aspect, words]) =>
        selection.narrows(aspect) &&
        !followed.includes(aspect) &&
        h("span", "check doubtful", words),
    ),
  ];
  return [
    ...choosers(selection),
    partOf(trace),
    ...(chips.some(Boolean)
      ? chips
      : [h("span", "muted hint", "Drag on the graph to select a range; every view follows it.")]),
  ];
}
