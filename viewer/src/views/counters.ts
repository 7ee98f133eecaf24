// Performance counters, and hardware counters that were read on events.
import { latest } from "../data/lazy";
import { type Trace, threadLabel } from "../data/trace";
import { type Answer, numberIn, type Row, textIn } from "../engine/answer";
import { addsToPicks, isPicked, taskOf, toggleTasks } from "../picks";
import type { Aspect, Selection } from "../selection";
import { state } from "../state";
import { CounterGraph } from "../timeline/counter_graph";
import { Level } from "../timeline/levels";
import type { EngineTrack } from "../timeline/plots";
import { drawRange, selectedRange } from "../timeline/range";
import { engineTracksOf } from "../timeline/sections";
import { Scale } from "../timeline/track";
import { penFor } from "../ui/canvas";
import { type Column, longest, numberColumn, searched, textColumn } from "../ui/columns";
import { lack, panel, pathText } from "../ui/controls";
import { fill, h, link } from "../ui/dom";
import { count, figure, fixed } from "../ui/format";
import { DataTable } from "../ui/table";
import { moment } from "../ui/time";
import { fixedView, type Part, type View } from "./view";

const OUTLINE_WIDTH = 160;
const OUTLINE_HEIGHT = 18;
const COUNTER_ASPECTS: Aspect[] = ["range", "within"];
const PMC_ASPECTS: Aspect[] = ["range", "within", "tasks", "cpus"];

export function aspectsOfCounters(trace: Trace): Aspect[] {
  return trace.facts().pmc_sources ? PMC_ASPECTS : COUNTER_ASPECTS;
}

/** A row of `kerntide counters --input`. Its time is in seconds. */
type Counter = { path: string; values: number; gaps: number } & Record<
  "last" | "mean" | "minimum" | "maximum" | "maximum_time",
  number | null
>;

function trackOf({ trace, source }: Selection, path: string): EngineTrack | undefined {
  return engineTracksOf(trace)(source).find(
    ({ row }) => row.style === "counter" && row.title === path,
  );
}

/** A sparkline on the whole trace's time axis, so that different rows can be compared. */
function outline(selection: Selection, { path }: Counter): HTMLElement {
  const canvas = h("canvas", "outline");
  const pen = penFor(canvas, OUTLINE_WIDTH, OUTLINE_HEIGHT);
  const scale = new Scale(selection.trace.from, selection.trace.to, OUTLINE_WIDTH, []);
  const track = trackOf(selection, path);
  if (track) new Level(track.plot(scale)).drawWithin(pen, "counter", OUTLINE_HEIGHT, 1);
  drawRange(pen, scale, selectedRange(selection), 0, OUTLINE_HEIGHT);
  return canvas;
}

function whenHighest({ trace }: Selection, seconds: number): string {
  return moment(trace.clock(), 1e9 * seconds, 1e6);
}

function counterColumns(selection: Selection, counters: Counter[]): Column<Counter>[] {
  const figures = (
    title: string,
    name: "last" | "mean" | "minimum" | "maximum",
    spare?: number,
  ): Column<Counter> => {
    const digits = longest(counters, (row) => figure(row[name] ?? 0).length);
    return {
      ...numberColumn<Counter>(title, (row) => row[name], figure, Math.max(84, 22 + 8 * digits)),
      spare,
    };
  };
  const when = (seconds: number): string => whenHighest(selection, seconds);
  const whenWidth = 26 + 7.5 * longest(counters, (row) => when(row.maximum_time ?? 0).length);
  return [
    textColumn("Counter", (row) => row.path, {
      leastWidth: 300,
      show: ({ path }) => pathText(path),
    }),
    textColumn("Over time", () => null, {
      width: OUTLINE_WIDTH + 22,
      show: (row) => outline(selection, row),
      unsorted: true,
      spare: 1,
    }),
    figures("Last", "last", 3),
    figures("Mean", "mean"),
    figures("Minimum", "minimum", 2),
    figures("Maximum", "maximum"),
    numberColumn(
      "Maximum at",
      (row) => row.maximum_time,
      when,
      Math.max(100, Math.ceil(whenWidth)),
    ),
    { ...numberColumn<Counter>("Values", (row) => row.values, count, 68), spare: 5 },
    ...(counters.some((row) => row.gaps)
      ? [{ ...numberColumn<Counter>("Gaps", (row) => row.gaps || null, count, 60), spare: 4 }]
      : []),
  ];
}

function performanceParts(): Part[] {
  const graph = new CounterGraph();
  let chosen: Counter | undefined;
  const table = new DataTable<Counter>({
    name: "counters",
    noun: "counters",
    followsCursor: true,
    isChosen: (row) => row === chosen,
    choose: ({ path }) => state.adjust({ row: path }),
  });
  const countersIn = latest((selection: Selection) =>
    selection.ask("counters", COUNTER_ASPECTS).rows<Counter>("summary"),
  );
  const title = h("span", "spread");
  const graphPanel = panel(title, graph.element);
  graphPanel.classList.add("fixed");
  const note = h("span", "muted", "choose one for its graph");
  const ofTable: Part = {
    element: panel(h("span", {}, "Performance counters ", note), table.element),
    update(selection) {
      const counters = countersIn(selection);
      const columns = counterColumns(selection, counters);
      const found = searched(counters, columns, state.get("search"));
      chosen = found.find(({ path }) => path === state.get("row")) ?? found[0];
      graphPanel.hidden = !chosen;
      table.show(columns, counters);
    },
  };
  const ofGraph: Part = {
    element: graphPanel,
    update(selection) {
      const track = chosen && trackOf(selection, chosen.path);
      if (!chosen || !track) return;
      const { path, maximum, maximum_time: seconds } = chosen;
      const peak =
        maximum === null || seconds === null ? undefined : { time: 1e9 * seconds, value: maximum };
      const highest =
        peak && ` highest ${figure(peak.value)}, at ${whenHighest(selection, peak.time / 1e9)}`;
      fill(
        title,
        h("span", { class: "hint", title: path }, path, h("span", "muted", highest)),
        link("On the timeline", { view: "timeline", search: path, mark: "" }),
      );
      graph.show(selection, track, peak);
    },
  };
  return [ofTable, ofGraph];
}

/** `kerntide pmc` names its columns for the trace's sources and their ratios. */
function hardwareColumns(
  trace: Trace,
  answer: Answer,
  table: string,
  title: string,
  name: (row: Row) => string,
): Column<Row>[] {
  const names = answer.columns(table).map((column) => column.name);
  const hint = "Some counts may be missing, or be another task's. The overview's warnings say why.";
  const sources = trace.facts().pmc_sources;
  return [
    textColumn(title, name, {
      leastWidth: 220,
      show: (row, text) => [
        text,
        row.inexact === true && h("span", { class: "tag doubtful", title: hint }, "inexact"),
      ],
    }),
    numberColumn(
      "ms",
      (row) => numberIn(row, "ms"),
      (ms) => fixed(ms, 3),
      110,
    ),
    ...names.slice(names.indexOf("ms") + 2, -1).map((column, index): Column<Row> => {
      const isCount = index < sources;
      const format = isCount ? count : (value: number): string => fixed(value, 3);
      const own = numberColumn<Row>(column, (row) => numberIn(row, column), format, 150);
      return { ...own, show: (_, text) => text || (isCount ? "not counted" : "") };
    }),
  ];
}

function hardwareParts(trace: Trace): Part[] {
  const answerFor = latest((selection: Selection) => selection.ask("pmc", PMC_ASPECTS));
  const threads = new DataTable<Row>({
    name: "pmc",
    noun: "threads",
    isChosen: (row) => isPicked("tids", taskOf("tids", row)),
    choose: (row, event) => toggleTasks(trace, "tids", [taskOf("tids", row)], addsToPicks(event)),
  });
  const handlers = new DataTable<Row>({
    name: "pmcHandlers",
    noun: "handlers",
    choose: trace.has("interrupts")
      ? (row) => state.set({ view: "interrupts", search: textIn(row, "name"), row: "" })
      : undefined,
  });
  const part = (
    element: HTMLElement,
    table: DataTable<Row>,
    name: string,
    title: string,
    label: (row: Row) => string,
  ): Part => ({
    element,
    update: (selection) =>
      table.show(
        hardwareColumns(trace, answerFor(selection), name, title, label),
        answerFor(selection).rows(name),
      ),
  });
  const note = h("span", "muted", "these are left out of the threads' counts");
  const label = (row: Row): string =>
    threadLabel({ thread: textIn(row, "thread"), tid: Number(row.tid) });
  return [
    part(panel("Counts by thread", threads.element), threads, "threads", "Thread", label),
    ...(trace.facts().has_pmc_handlers
      ? [
          part(
            panel(h("span", {}, "Counts by handler ", note), handlers.element),
            handlers,
            "handlers",
            "Handler",
            (row) => textIn(row, "name"),
          ),
        ]
      : []),
  ];
}

export function countersView(trace: Trace): View {
  const { counters, pmc_sources: sources } = trace.facts();
  const [table, graph] = counters ? performanceParts() : [];
  const hardware = sources ? hardwareParts(trace) : [];
  const parts = [table, graph, ...hardware].filter(Boolean);
  if (!parts.length) {
    return fixedView(
      lack(
        trace,
        "counters",
        [
          "For performance counters, give --counter:",
          "kerntide record --counter '\\Processor(*)\\% Processor Time' -- COMMAND",
        ],
        [
          "For the hardware's, read on each context switch, give --pmc:",
          "sudo kerntide record --pmc cycles,instructions -- COMMAND",
        ],
      ),
    );
  }
  return {
    element: h(
      "div",
      "view",
      h("div", "grows", h("div", "stack fitted", ...parts.map(({ element }) => element))),
    ),
    update(selection) {
      // A graph takes its size from the room that the tables leave.
      for (const part of [table, ...hardware, graph]) part?.update(selection);
    },
    commands: (selection) => [
      ...(counters
        ? [
            {
              words: ["counters", "--input", "--summary"],
              options: selection.options(COUNTER_ASPECTS),
            },
          ]
        : []),
      ...(sources ? [{ words: ["pmc"], options: selection.options(PMC_ASPECTS) }] : []),
    ],
  };
}
