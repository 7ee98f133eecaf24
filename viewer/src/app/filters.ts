// The bar that shows the selection, and lets each part of it go.
import { IDLE, MODES, sourceLabel, type Trace, traces, UNSAMPLED } from "../data/trace";
import { countUpTo } from "../query/rows";
import type { Filter, Selection } from "../query/selection";
import { type Changes, NO_SELECTION, state } from "../state";
import { dropdown } from "../ui/controls";
import { button, type Child, h } from "../ui/dom";
import { counted, moment } from "../ui/format";

export function chosenFilter(): Filter {
  return {
    from: state.number("from"),
    to: state.number("to"),
    tids: state.list("tids"),
    cpus: state.list("cpus"),
    mode: state.get("mode"),
    source: state.number("source"),
  };
}

function chip(label: string, changes: Changes): HTMLElement {
  return button(
    { class: "chip", title: "Let go of this part of the selection" },
    h("span", {}, label),
    () => state.set(changes),
  );
}

function threadsLabel(trace: Trace, tids: number[]): string {
  if (tids.length > 1) return counted(tids.length, "thread");
  return `${trace.tasks().all.find(({ tid }) => tid === tids[0])?.name ?? "thread"} ${tids[0]}`;
}

function choosers({ trace, filter, source }: Selection): Child[] {
  const sources = countUpTo(trace.sources.rows).filter(
    (id) => id && !trace.sources.isNotCounted[id],
  );
  const modes = MODES.slice(0, trace.isWholeSystem ? UNSAMPLED : IDLE);
  const side = (run: Trace): string =>
    traces().some(({ isNew }) => isNew) ? (run.isNew ? " (new)" : " (old)") : "";
  return [
    traces().length > 1 &&
      dropdown(
        "Trace",
        traces().map((run) => ({
          label: run.name + side(run),
          isChosen: run === trace,
          changes: {
            ...NO_SELECTION,
            trace: run.index,
            source: "",
            left: "",
            right: "",
            toggled: "",
            row: "",
            event: "",
          },
        })),
      ),
    sources.length > 1 &&
      dropdown(
        "Sample source",
        sources.map((id) => ({
          label: sourceLabel(trace, id),
          isChosen: id === source,
          changes: { source: id },
        })),
      ),
    trace.samples.rows > 0 &&
      dropdown(
        "Mode of the samples",
        ["", ...modes].map((mode) => ({
          label: mode ? `Only ${mode}` : "All modes",
          isChosen: mode === filter.mode,
          changes: { mode },
        })),
      ),
  ];
}

/** For a page that was made with filters, which cannot be let go. */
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

export function filterControls(selection: Selection, followsMode: boolean): Child[] {
  const { trace, filter, from, to } = selection;
  const step = (to - from) / 100 || 1;
  const chips = [
    selection.hasRange &&
      chip(`${moment(from, step)} to ${moment(to, step)}`, { from: "", to: "" }),
    filter.tids.length > 0 && chip(threadsLabel(trace, filter.tids), { tids: "" }),
    filter.cpus.length > 0 && chip(`CPU ${filter.cpus.join(", ")}`, { cpus: "" }),
    selection.mode >= 0 &&
      !followsMode &&
      h("span", "check doubtful", "The mode does not apply here"),
  ];
  return [
    ...choosers(selection),
    partOf(trace),
    ...(chips.some(Boolean)
      ? chips
      : [h("span", "muted hint", "Drag on the graph to select a range; every view follows it.")]),
  ];
}
