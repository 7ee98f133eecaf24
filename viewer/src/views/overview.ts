// The first screen: what was recorded, how far it can be trusted, and where the time went.
import { numberIn, type Row, textIn } from "../data/answer";
import { text } from "../data/page";
import { IDLE, MODES, sourceLabel, type Trace, threadLabel } from "../data/trace";
import { kindOfFunction, modulesOf } from "../query/code";
import { accountedUse, type CpuUse, sampledUse } from "../query/cpus";
import { countsByKind, type Kind, kindsOf } from "../query/event_kinds";
import { unitOfSource } from "../query/profile";
import type { Selection } from "../query/selection";
import { type Tally, tally } from "../query/tally";
import { type Changes, state } from "../state";
import { type Column, numberColumn, searched, textColumn } from "../ui/columns";
import { absence, legend, panel, stackedBar } from "../ui/controls";
import { type Child, fill, h, link } from "../ui/dom";
import { amount, count, counted, duration, percent } from "../ui/format";
import { DataTable } from "../ui/table";
import { recordingPanel, trustPanel } from "./accounts";
import { codeColumn, sampleColumns } from "./sample_columns";
import type { View } from "./view";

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
  const { trace } = selection;
  const { main } = tally(selection, { column: trace.samples.mode, keyCount: MODES.length });
  const busy = main.total - main.values[IDLE];
  const unit = unitOfSource(trace, selection.source);
  const hertz = numberIn(trace.summary(), "frequency_hz");
  const modes = MODES.filter((_, mode) => main.values[mode] > 0);
  const share = (mode: (typeof MODES)[number]): number =>
    main.values[MODES.indexOf(mode)] / main.total;
  return [
    tile(
      "Samples",
      count(main.totalSamples),
      unit === "ns" && hertz
        ? `at ${count(hertz)} Hz`
        : `of ${sourceLabel(trace, selection.source)}`,
    ),
    unit === "ns"
      ? tile(
          "CPU time",
          amount(busy, unit),
          `${percent(busy / (selection.to - selection.from) || 0)} of one CPU`,
        )
      : tile("Counted", count(busy), unit),
    h(
      "div",
      "tile wide",
      h(
        "span",
        "muted",
        trace.hasKernelSamples ? "User and kernel" : "User time only; the kernel was not sampled",
      ),
      stackedBar(modes.map((mode) => [mode, share(mode)])),
      legend(...modes.map((mode): [string, string] => [mode, `${percent(share(mode))} ${mode}`])),
    ),
  ];
}

function tiles(selection: Selection): Child[] {
  const { trace } = selection;
  const linked = (label: string, total: number, view: string, note: string): Child =>
    total > 0 && tile(label, link(count(total), { view }), note);
  const events = selection.isNarrowed ? selection.events().length : trace.events.rows;
  return [
    tile(
      selection.hasRange ? "Selected" : "Duration",
      duration(selection.to - selection.from),
      selection.hasRange
        ? `of ${duration(trace.to - trace.from)}`
        : counted(trace.tasks().all.filter(({ tid }) => tid).length, "thread"),
    ),
    ...(trace.samples.rows ? modeTiles(selection) : []),
    trace.events.rows > 0 &&
      tile(
        "Events",
        link(count(events), { view: "events" }),
        `of ${counted(trace.eventTypes.rows, "type")}`,
      ),
    linked("Probes", trace.probes.rows, "probes", "timed to the cycle"),
    linked(
      "Counters",
      trace.counters.rows - 1 + trace.pmcSources.rows,
      "counters",
      "read over time",
    ),
  ];
}

function cpuColumns(hasInterrupts: boolean): Column<CpuUse>[] {
  const share = (title: string, value: (use: CpuUse) => number): Column<CpuUse> =>
    numberColumn(
      title,
      (use) => 100 * value(use),
      (shown) => percent(shown / 100),
      72,
    );
  return [
    numberColumn("CPU", (use) => use.cpu, String, 52),
    textColumn("Busy", () => null, {
      unsorted: true,
      show: (use) =>
        stackedBar([
          ["user", use.user],
          ["kernel", use.kernel],
          ["irq", use.interrupts],
        ]),
    }),
    share("User", (use) => use.user),
    share("Kernel", (use) => use.kernel),
    ...(hasInterrupts ? [{ ...share("Interrupts", (use) => use.interrupts), width: 88 }] : []),
  ];
}

function cpuPanel(): View {
  const table = new DataTable<CpuUse>({
    name: "cpus",
    noun: "CPUs",
    unsearched: true,
    isChosen: ({ cpu }) => state.list("cpus").includes(cpu),
    choose: ({ cpu }, event) => state.toggle("cpus", [cpu], event.ctrlKey || event.metaKey),
  });
  const origin = h("span", "muted");
  const element = panel(h("span", {}, "CPUs ", origin), table.element);
  return {
    element,
    update(selection) {
      const { trace, filter } = selection;
      const isAccounted =
        trace.isWholeSystem && trace.activity.rows > 0 && !filter.tids.length && !filter.mode;
      const uses = isAccounted
        ? accountedUse(selection)
        : trace.sources.isTimer[selection.source]
          ? sampledUse(selection)
          : [];
      element.hidden = !uses.length;
      fill(origin, isAccounted ? "by the kernel's account" : "by the samples");
      table.show(cpuColumns(isAccounted), uses);
    },
  };
}

interface HotList {
  title: string;
  noun: string;
  limit: number;
  names: Column<number>[];
  tally(selection: Selection): Tally;
  choose(key: number, event: MouseEvent | KeyboardEvent): void;
  /** Where all of them are. */
  rest?: Changes;
}

function hotPanel(list: HotList): View {
  const table = new DataTable<number>({ name: list.noun, noun: list.noun, choose: list.choose });
  const more = h("span", "muted");
  return {
    element: panel(h("span", {}, `${list.title} `, more), table.element),
    update(selection) {
      const counts = list.tally(selection);
      const keys = Array.from(searched(counts.keys, list.names, state.get("search")));
      const label = `all ${count(keys.length)}`;
      fill(
        more,
        keys.length > list.limit &&
          (list.rest ? link(label, list.rest) : `${list.limit} of ${count(keys.length)}`),
      );
      table.show([...list.names, ...sampleColumns(selection, counts)], keys.slice(0, list.limit));
    },
  };
}

function hotLists(trace: Trace): HotList[] {
  const { functions, instructions, samples, threads } = trace;
  const modules = modulesOf(trace);
  const rest = { view: "code", module: "", function: "", line: "" };
  return [
    {
      title: "Hot functions",
      noun: "functions",
      limit: TOP_FUNCTIONS,
      rest,
      names: [
        codeColumn(
          "Function",
          (key) => text(functions.name[key]),
          (key) => kindOfFunction(trace, key),
        ),
        textColumn("Module", (key) => text(functions.module[key]), {
          width: 130,
          className: "muted",
        }),
      ],
      tally: (selection) =>
        tally(selection, {
          column: samples.instruction,
          keyOf: instructions.function,
          keyCount: functions.rows,
        }),
      choose: (key) =>
        state.set({
          ...rest,
          module: text(functions.module[key]),
          function: text(functions.name[key]),
          search: "",
        }),
    },
    {
      title: "Hot modules",
      noun: "modules",
      limit: TOP_OTHERS,
      rest,
      names: [
        codeColumn(
          "Module",
          (key) => modules.all[key].name,
          (key) => modules.all[key].kind,
        ),
      ],
      tally: (selection) =>
        tally(selection, {
          column: samples.instruction,
          keyOf: modules.ofInstruction,
          keyCount: modules.all.length,
        }),
      choose: (key) => state.set({ ...rest, module: modules.all[key].name }),
    },
    {
      title: "Busy threads",
      noun: "threads",
      limit: TOP_OTHERS,
      names: [textColumn("Thread", (key) => threadLabel(trace, key))],
      tally: (selection) => tally(selection, { column: samples.thread, keyCount: threads.rows }),
      choose: (key, event) =>
        state.toggle("tids", [threads.tid[key]], event.ctrlKey || event.metaKey),
    },
  ];
}

function eventPanel(trace: Trace): View {
  const table = new DataTable<Kind>({
    name: "kinds",
    noun: "events",
    choose: ({ id }) => state.set({ view: "events", row: id, search: "" }),
  });
  return {
    element: panel("Commonest events", table.element),
    update(selection) {
      const counts = countsByKind(trace, selection.events());
      const kinds = kindsOf(trace)
        .all.filter(({ id }) => counts[id])
        .sort((a, b) => counts[b.id] - counts[a.id]);
      table.show(
        [
          textColumn("Event", (kind) => kind.name),
          textColumn("Provider", (kind) => kind.provider, { className: "muted" }),
          {
            ...numberColumn<Kind>("Count", ({ id }) => counts[id], count, 130),
            bar: ({ id }) => counts[id] / counts[kinds[0].id],
          },
        ],
        kinds.slice(0, TOP_FUNCTIONS),
      );
    },
  };
}

function headline(trace: Trace, summary: Row): HTMLElement {
  const target = textIn(summary, "target") || trace.name;
  return h("h1", { class: "target", title: target }, target);
}

export function overview(trace: Trace): View {
  const figures = h("div", "tiles");
  const [functions, ...others] = trace.samples.rows ? hotLists(trace).map(hotPanel) : [];
  const events = trace.events.rows ? eventPanel(trace) : undefined;
  const trust = trustPanel(trace);
  const side = [...others.slice(0, 1), cpuPanel(), ...others.slice(1)];
  const noSamples = absence("No samples", [
    "For hot modules and functions, add -F to the recording:",
    "kerntide record -F 997 ...",
  ]);
  return {
    element: h(
      "div",
      { class: "view overview", tabindex: -1 },
      headline(trace, trace.summary()),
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
  };
}
