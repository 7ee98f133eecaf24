// The list of every process and thread, for picking any from any view.
import { latest } from "../data/lazy";
import type { Thread, Trace } from "../data/trace";
import { isPicked, type TaskKey, taskOf, toggleTasks } from "../picks";
import type { Selection } from "../selection";
import { NO_TASKS, state } from "../state";
import { type Column, numberColumn, textColumn } from "../ui/columns";
import { button, h } from "../ui/dom";
import { matcherOf } from "../ui/format";
import { DataTable } from "../ui/table";
import { moment } from "../ui/time";
import { valueColumn } from "../views/sample_table";

/** A process's row stands for all its threads, and has the sum of their values. */
type Entry = Thread & { key: TaskKey; threads: Thread[] };

/**
 * Processes, busiest first, each above its threads. A sole thread with its process's name gets no
 * row.
 */
function entriesOf(trace: Trace): Entry[][] {
  const processes = new Map<string, Entry[]>();
  for (const thread of trace.threads().filter(({ tid, pid }) => tid && pid)) {
    const name = `${thread.pid} ${thread.process}`;
    const own = processes.get(name) ?? [{ ...thread, key: "pids", value: 0, threads: [] }];
    own[0].value += thread.value;
    own[0].threads.push(thread);
    own.push({ ...thread, key: "tids", threads: [thread] });
    processes.set(name, own);
  }
  const busiestFirst = (a: Entry, b: Entry): number => b.value - a.value;
  return [...processes.values()]
    .sort(([a], [b]) => busiestFirst(a, b))
    .map(([process, ...threads]) =>
      threads.length === 1 && process.thread === process.process
        ? [process]
        : [process, ...threads.sort(busiestFirst)],
    );
}

const labelOf = ({ key, process, thread }: Entry): string => (key === "pids" ? process : thread);

function isChosen(entry: Entry): boolean {
  return (
    isPicked("pids", taskOf("pids", entry)) ||
    entry.threads.every((thread) => isPicked("tids", taskOf("tids", thread)))
  );
}

function columnsOf(trace: Trace): Column<Entry>[] {
  const source = trace.sources().find(({ name }) => name === trace.facts().main_source);
  const columns: Column<Entry>[] = [
    textColumn("Name", labelOf, {
      show: (entry, name) => [
        h("span", { class: `tick ${entry.key}`, "data-checked": isChosen(entry) }),
        entry.key === "pids" ? h("strong", {}, name) : name,
      ],
    }),
    numberColumn("PID", ({ key, pid }) => (key === "pids" ? pid : null), String, 84),
    numberColumn("TID", ({ key, tid }) => (key === "tids" ? tid : null), String, 104),
    numberColumn(
      "Started",
      ({ start_ns }) => start_ns || null,
      (time) => moment(trace.clock(), time, 1e6),
    ),
    ...(source ? [valueColumn<Entry>(source, ({ value }) => value)] : []),
  ];
  return columns.map((column) => ({ ...column, unsorted: true }));
}

class Picker {
  private trace: Trace | undefined;
  /** The first row that matches. A process's row may be shown only for a thread below it. */
  private firstFound = -1;
  private readonly entriesFor = latest(entriesOf);
  private readonly search = h("input", {
    type: "text",
    spellcheck: "false",
    placeholder: "Find by name or id",
    "aria-label": "Find",
  });
  private readonly table = new DataTable<Entry>({
    name: "tasks",
    noun: "processes or threads",
    unsearched: true,
    isChosen,
    whenEmpty: "No process or thread has that name or id.",
    choose: (entry) =>
      this.trace && toggleTasks(this.trace, entry.key, [taskOf(entry.key, entry)], true),
  });
  readonly element: HTMLDialogElement = h(
    "dialog",
    { class: "picker", "aria-label": "Processes and threads" },
    h("div", "toolbar", h("strong", {}, "Processes and threads"), h("span", "spacer"), this.search),
    this.table.element,
    h(
      "div",
      "toolbar",
      h("span", "muted hint", "Every view shows only those that are ticked."),
      h("span", "spacer"),
      h(
        "div",
        "segmented",
        button("", "Untick all", () => state.set(NO_TASKS)),
        button("", "Close", () => this.element.close()),
      ),
    ),
  );

  constructor() {
    this.search.addEventListener("input", () => this.draw());
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      this.table.element.focus();
      this.table.revealAt(this.firstFound);
    });
    this.element.addEventListener("keydown", (event) => event.stopPropagation());
  }

  open(): void {
    this.element.showModal();
    this.search.select();
    this.draw();
  }

  update({ trace }: Selection): void {
    this.trace = trace;
    this.draw();
  }

  private draw(): void {
    if (!this.trace || !this.element.open) return;
    const matches = matcherOf(this.search.value);
    const isFound = (entry: Entry): boolean =>
      matches(`${labelOf(entry)} ${entry.key === "pids" ? entry.pid : entry.tid}`);
    const rows = this.entriesFor(this.trace).flatMap(([process, ...threads]) => {
      const found = isFound(process) ? threads : threads.filter(isFound);
      return found.length || isFound(process) ? [process, ...found] : [];
    });
    this.firstFound = rows.findIndex(isFound);
    this.table.show(columnsOf(this.trace), rows);
  }
}

export const picker = new Picker();

export function openPicker(): void {
  picker.open();
}
