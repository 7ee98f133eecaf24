import type { Run } from "../data/items";
import { latest } from "../data/lazy";
import type { Trace } from "../data/trace";
import { named, type Option } from "../engine/engine";
import { Listing } from "../engine/listing";
import type { Aspect, Selection } from "../selection";
import { state } from "../state";
import { marking } from "../timeline/marks";
import { type Column, longest, numberColumn, searched, textColumn } from "../ui/columns";
import { lack, panel, segmented, swatch } from "../ui/controls";
import { fill, h, keepingFocus } from "../ui/dom";
import { count, duration, fixed } from "../ui/format";
import { DataTable } from "../ui/table";
import { moment } from "../ui/time";
import { choosesRow, HistogramPanel } from "./details";
import { fixedView, type View } from "./view";

/** An interrupt belongs to no thread. Threads only say whose activities `within` means. */
export const INTERRUPT_ASPECTS: Aspect[] = ["range", "within", "cpus"];

/** A row of `kerntide interrupts`. */
type Handler = Record<"kind" | "module" | "name", string> &
  Record<"count" | "total_us" | "median_us" | "p99_us" | "max_us" | "unhandled", number> & {
    irq: number | null;
    cpu?: number;
  };

/** A row's name, which must match src/viewer/interrupts.c. */
function nameOf({ kind, module, irq, name, cpu }: Handler): string {
  return [kind, module, irq, name, cpu].join(" ");
}

function optionsOf(selection: Selection): Option[] {
  return selection.options(
    selection.narrows("within") ? [...INTERRUPT_ASPECTS, "tasks"] : INTERRUPT_ASPECTS,
  );
}

function handlerColumns(handlers: Handler[], perCpu: boolean): Column<Handler>[] {
  const most = longest(handlers, (row) => row.total_us);
  return [
    textColumn("Handler", (row) => row.name, { leastWidth: 180 }),
    textColumn("Kind", (row) => row.kind, { width: 84, show: ({ kind }) => [swatch(kind), kind] }),
    textColumn("Module", (row) => row.module, { className: "muted", leastWidth: 110, spare: 1 }),
    { ...numberColumn<Handler>("IRQ", (row) => row.irq, String, 52), spare: 1 },
    ...(perCpu ? [numberColumn<Handler>("CPU", (row) => row.cpu ?? null, String, 52)] : []),
    numberColumn("Count", (row) => row.count, count, 76),
    {
      ...numberColumn<Handler>("Total µs", (row) => row.total_us, fixed, 110),
      bar: (row) => row.total_us / most || 0,
    },
    numberColumn("Median µs", (row) => row.median_us, fixed),
    numberColumn("99% µs", (row) => row.p99_us, fixed, 76),
    numberColumn("Max µs", (row) => row.max_us, fixed, 80),
    { ...numberColumn<Handler>("Unhandled", (row) => row.unhandled || null, count, 92), spare: 2 },
  ];
}

function runColumns(trace: Trace): Column<Run>[] {
  return [
    {
      ...numberColumn<Run>(
        "Time",
        (run) => run.time_ns,
        (time) => moment(trace.clock(), time, 1),
        122,
      ),
      key: "time_ns",
    },
    { ...numberColumn<Run>("CPU", (run) => run.cpu, String, 52), key: "cpu" },
    { ...numberColumn<Run>("Length", (run) => run.length_ns, duration), key: "length_ns" },
    textColumn("Handler", (run) => run.name, { key: "name" }),
  ];
}

export function interruptsView(trace: Trace): View {
  if (!trace.has("interrupts")) {
    return fixedView(
      lack(
        trace,
        "interrupts",
        [
          "To time every handler and softirq, give --profile driver:",
          "sudo kerntide record -a --profile driver",
        ],
        [
          "Or add them to another recording:",
          "sudo kerntide record --trace irq,softirq -- COMMAND",
        ],
      ),
    );
  }
  const handlerTable = new DataTable<Handler>({
    name: "interrupts",
    noun: "interrupts",
    ...choosesRow(nameOf),
  });
  const runTable = new DataTable<Run>({
    name: "runs",
    noun: "interrupts",
    choose: ({ item, time_ns, length_ns }) =>
      state.set(marking("run", item, [time_ns, time_ns + length_ns])),
  });
  const columns = runColumns(trace);
  const toolbar = h("div", "toolbar");
  const histogram = new HistogramPanel();
  const handlersIn = latest((selection: Selection, perCpu: boolean) =>
    trace
      .ask("interrupts", [...optionsOf(selection), ["by", perCpu ? "cpu" : "handler"]])
      .rows<Handler>("handlers"),
  );
  const runTitle = h(
    "span",
    {},
    "Runs ",
    h("span", "muted", "choose one to see it on the timeline"),
  );
  return {
    element: h(
      "div",
      "view",
      toolbar,
      h(
        "div",
        "grows",
        h(
          "div",
          "stack",
          panel("Handlers", handlerTable.element),
          h("div", "split keeps-columns", histogram.element, panel(runTitle, runTable.element)),
        ),
      ),
    ),
    update(selection) {
      const perCpu = state.get("perCpu") !== "";
      keepingFocus(toolbar, () =>
        fill(
          toolbar,
          h("span", "muted", "A run's time is its own, without what interrupted it."),
          h("span", "spacer"),
          segmented("Detail", [
            { label: "Per CPU", isChosen: perCpu, changes: { perCpu: perCpu ? "" : 1, row: "" } },
          ]),
        ),
      );
      const handlers = handlersIn(selection, perCpu);
      const shown = handlerColumns(handlers, perCpu);
      handlerTable.show(shown, handlers);

      // The runs are those of the chosen row, or else of all the rows in the table.
      const found = searched(handlers, shown, state.get("search"));
      const chosen = found.find((row) => nameOf(row) === state.get("row"));
      const meant = chosen ? [chosen] : found;
      const names = meant === handlers ? [] : meant.length ? meant.map(nameOf) : [""];
      const options: Option[] = [["trace", trace.index], ...optionsOf(selection), ...named(names)];
      const onCpu = chosen?.cpu === undefined ? "" : ` on CPU ${chosen.cpu}`;
      const what = chosen
        ? chosen.name + onCpu
        : meant === handlers
          ? "all runs"
          : "the runs that were found";
      histogram.show(`Lengths of ${what}`, trace.ask("run-spread", options.slice(1)), duration);
      runTable.showInOrder(
        columns,
        new Listing<Run>("runs", [...options, ...runTable.sortOption(columns)]),
      );
    },
    commands: (selection) => [{ words: ["interrupts"], options: optionsOf(selection) }],
  };
}
