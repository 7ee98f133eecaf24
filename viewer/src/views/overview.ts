// The first screen: what was recorded, how far it can be trusted, and where the time went.
import { openPicker } from "../app/picker";
import { latest } from "../data/lazy";
import { sourceLabel, type Trace, threadLabel } from "../data/trace";
import { numberIn, type Row, textIn } from "../engine/answer";
import { addsToPicks, isPicked, taskOf, toggleTasks } from "../picks";
import { EVERY_SOURCE, ONE_SOURCE, type Selection } from "../selection";
import { state } from "../state";
import { type Column, searched, textColumn } from "../ui/columns";
import { lack, legend, panel, stackedBar } from "../ui/controls";
import { button, type Child, fill, h, link } from "../ui/dom";
import { amount, count, counted, duration, percent } from "../ui/format";
import { DataTable, type TableOptions } from "../ui/table";
import { recordingPanel, trustPanel } from "./accounts";
import { cpuCommand, cpuPanel } from "./cpus";
import { type Kind, kindColumns, nameOfKind, unstoppedWarning } from "./event_kinds";
import {
  type Figures,
  functionColumn,
  functionKey,
  moduleColumn,
  SampleTable,
} from "./sample_table";
import type { Command, Part, View } from "./view";

const TOP_FUNCTIONS = 25;
const TOP_OTHERS = 8;

function tile(label: string, value: Child, note: Child = ""): HTMLElement {
  return h(
    "div",
    { class: "tile", "data-tile": label },
    h("span", "muted", label),
    h("strong", {}, value),
    h("span", "muted", note),
  );
}

function modeTiles(selection: Selection): Child[] {
  const { trace, unit, source } = selection;
  const answer = selection.ask("selection", ONE_SOURCE);
  const [samples, busy, length] = ["samples", "busy_value", "length_ns"].map(
    (name) => answer.numbers("selection", name)[0],
  );
  const hertz = numberIn(trace.summary, "frequency_hz");
  const modes = answer
    .rows<{ mode: string; percent: number }>("modes")
    .filter((row) => row.percent);
  const isBlocked = source?.name === "blocked";
  return [
    tile(
      isBlocked ? "Waits" : "Samples",
      count(samples),
      unit === "ns" && hertz ? `at ${count(hertz)} Hz` : source && `of ${sourceLabel(source)}`,
    ),
    unit !== "ns"
      ? tile("Counted", count(busy), unit)
      : isBlocked
        ? tile("Blocked time", amount(busy, unit))
        : tile("CPU time", amount(busy, unit), `${percent(busy / length || 0)} of one CPU`),
    h(
      "div",
      "tile wide",
      h(
        "span",
        "muted",
        trace.facts().samples_kernel
          ? "User and kernel"
          : "User time only; the kernel was not sampled",
      ),
      stackedBar(modes.map((row) => [row.mode, row.percent / 100])),
      legend(
        ...modes.map((row): [string, string] => [
          row.mode,
          `${percent(row.percent / 100)} ${row.mode}`,
        ]),
      ),
    ),
  ];
}

const kindsIn = latest((selection: Selection) => selection.ask("event-kinds", EVERY_SOURCE));

function tiles(selection: Selection): Child[] {
  const { trace } = selection;
  const [length] = selection.ask("selection", ONE_SOURCE).numbers("selection", "length_ns");
  const isPart = selection.narrows("range", "within");
  const threads = new Set(trace.threads().flatMap(({ tid }) => tid || [])).size;
  const counters = trace.facts().counters + trace.facts().pmc_sources;
  const kinds = trace.has("events") ? kindsIn(selection) : undefined;
  const probes = trace.has("probes") ? trace.ask("probes").rows("probes").length : 0;
  return [
    tile(
      isPart ? "Selected" : "Duration",
      duration(length),
      isPart
        ? `of ${duration(trace.to - trace.from)}`
        : threads > 0 && button("plain-link", counted(threads, "thread"), openPicker),
    ),
    ...(trace.has("samples") ? modeTiles(selection) : []),
    kinds &&
      tile(
        "Events",
        link(count(kinds.numbers("totals", "events")[0]), { view: "events" }),
        `of ${counted(kinds.numbers("events", "count").length, "kind")}`,
      ),
    probes > 0 && tile("Probes", link(count(probes), { view: "probes" }), "timed to the cycle"),
    counters > 0 && tile("Counters", link(count(counters), { view: "counters" }), "read over time"),
  ];
}

interface HotList extends Pick<TableOptions<Figures>, "noun" | "choose" | "isChosen"> {
  title: string;
  /** As for `report --by`. */
  keys: string;
  limit: number;
  names: Column<Figures>[];
  keyOf(row: Row): string;
  /** A link to the full list. */
  rest(label: string): Child;
}

function hotPanel(list: HotList): Part {
  const table = new DataTable<Figures>({ ...list, name: list.noun, unsearched: true });
  const more = h("span", "muted");
  const answerFor = latest((selection: Selection, needsAll: boolean) =>
    selection.ask("report", EVERY_SOURCE, [
      ["by", list.keys],
      ["count", needsAll ? 0 : list.limit],
    ]),
  );
  return {
    element: panel(h("span", {}, `${list.title} `, more), table.element),
    update(selection) {
      const query = state.get("search").trim();
      const answer = answerFor(selection, !!query || selection.trace.sources().length > 1);
      const samples = new SampleTable(selection, answer.rows("samples"), list.keyOf);
      const rows = searched(samples.rows, list.names, query);
      const total = rows.length + answer.omitted("samples");
      fill(more, total > list.limit && list.rest(`all ${count(total)}`));
      table.show([...list.names, ...samples.columns(list.keyOf)], rows.slice(0, list.limit));
    },
  };
}

function hotLists(trace: Trace): HotList[] {
  const listed = { view: "code", module: "", function: "", line: "", inclusive: "" };
  const rest = (label: string): Child => link(label, { ...listed, search: state.get("search") });
  const moduleOf = (row: Row): string => textIn(row, "module");
  const label = (row: Row): string =>
    threadLabel({ thread: textIn(row, "thread"), tid: Number(row.tid) });
  return [
    {
      title: "Hot functions",
      noun: "functions",
      keys: "module,function",
      limit: TOP_FUNCTIONS,
      names: [
        functionColumn<Figures>(trace),
        textColumn("Module", moduleOf, { width: 130, className: "muted" }),
      ],
      keyOf: functionKey,
      rest,
      choose: (row) =>
        state.set({
          ...listed,
          module: moduleOf(row),
          function: textIn(row, "function"),
          search: "",
        }),
    },
    {
      title: "Hot modules",
      noun: "modules",
      keys: "module",
      limit: TOP_OTHERS,
      names: [moduleColumn(trace, moduleOf)],
      keyOf: moduleOf,
      rest,
      choose: (row) => state.set({ ...listed, module: moduleOf(row), search: "" }),
    },
    {
      title: "Busy threads",
      noun: "threads",
      keys: "thread",
      limit: TOP_OTHERS,
      names: [textColumn("Thread", label)],
      keyOf: label,
      rest: (words) => button("plain-link", words, openPicker),
      isChosen: (row) => isPicked("tids", taskOf("tids", row as Row)),
      choose: (row, event) =>
        toggleTasks(trace, "tids", [taskOf("tids", row as Row)], addsToPicks(event)),
    },
  ];
}

function eventPanel(): Part {
  const table = new DataTable<Kind>({
    name: "kinds",
    noun: "events",
    choose: (kind) => state.set({ view: "events", row: nameOfKind(kind), search: "" }),
  });
  const warning = h("div");
  return {
    element: panel("Commonest events", warning, table.element),
    update(selection) {
      fill(warning, unstoppedWarning(kindsIn(selection)));
      const kinds = kindsIn(selection).rows<Kind>("events");
      const columns = kindColumns(kinds);
      table.show(columns, searched(kinds, columns, state.get("search")).slice(0, TOP_FUNCTIONS));
    },
  };
}

export function overview(trace: Trace): View {
  const figures = h("div", "tiles");
  const lists = trace.has("samples") ? hotLists(trace) : [];
  const [functions, ...others] = lists.map(hotPanel);
  const events = trace.has("events") ? eventPanel() : undefined;
  const trust = trustPanel(trace);
  const side = [...others.slice(0, 1), cpuPanel(), ...others.slice(1)];
  const target = textIn(trace.summary, "target") || trace.name;
  const noSamples = trace.clock().length
    ? h(
        "div",
        "absence",
        h("h2", {}, "This is a log of counters"),
        h("p", {}, link("See their graphs", { view: "counters" })),
      )
    : lack(trace, "samples", [
        "For hot modules and functions, add -F to the recording:",
        "kerntide record -F 997 ...",
      ]);
  return {
    element: h(
      "div",
      { class: "view overview", tabindex: -1 },
      h("h1", { class: "target", title: target }, target),
      figures,
      trust.element,
      h(
        "div",
        "columns",
        h(
          "div",
          "stack",
          functions?.element,
          events?.element,
          !functions && h("section", "panel", noSamples),
        ),
        h("div", "stack", ...side.map(({ element }) => element), recordingPanel(trace)),
      ),
    ),
    update(selection) {
      fill(figures, ...tiles(selection));
      for (const part of [trust, functions, events, ...side]) part?.update(selection);
    },
    commands(selection) {
      const command = (...words: string[]): Command => ({
        words,
        options: selection.options(EVERY_SOURCE),
      });
      return [
        ...lists.map(({ keys }) => command("report", "--by", keys)),
        ...cpuCommand(selection),
        ...(events ? [command("events", "--summary")] : []),
        { words: ["info"], options: [] },
      ];
    },
  };
}
