// The drill-down: modules and functions, and then one function's lines and instructions.
import { listingOf, modulesWithCode } from "../data/code";
import { latest } from "../data/lazy";
import type { Trace } from "../data/trace";
import { type Row, textIn } from "../engine/answer";
import { type Focus, focusingOn, showingFunction } from "../flame/stacks";
import { EVERY_SOURCE, ONE_SOURCE, type Selection } from "../selection";
import { state } from "../state";
import { type Column, numberColumn, shareColumn, textColumn } from "../ui/columns";
import { lack, legend, panel, segmented } from "../ui/controls";
import { type Child, fill, h, keepingFocus, link } from "../ui/dom";
import { count, matcherOf } from "../ui/format";
import { copyButton, nameHeading } from "../ui/names";
import { DataTable } from "../ui/table";
import { listingPane } from "./listing";
import {
  type Figures,
  functionColumn,
  functionKey,
  inlinedTag,
  moduleColumn,
  SampleTable,
  valueColumn,
} from "./sample_table";
import { type Command, fixedView, type Part, type View } from "./view";

const TAG_WIDTH = 56;

/** A row of `report --inclusive`. */
interface Total extends Row {
  function: string;
  module: string | null;
  inlined: boolean;
  total_percent: number;
  total_value: number;
  total_samples: number;
  self_value: number;
}

function samplesBy(keys: string, keyOf: (row: Row) => string) {
  return latest((selection: Selection, perCpu: boolean) => {
    const rowsBy = (by: string): Figures[] =>
      selection.ask("report", EVERY_SOURCE, [["by", by]]).rows("samples");
    return new SampleTable(selection, rowsBy(keys), keyOf, perCpu ? rowsBy(`${keys},cpu`) : []);
  });
}

const moduleOf = (row: Row): string => textIn(row, "module");

/**
 * Goes to the function's code if it was sampled, or else to its callees or where it was inlined.
 */
function choose(trace: Trace, row: Row): void {
  const focus: Focus = { function: textIn(row, "function"), module: moduleOf(row) || null };
  const modules = modulesWithCode(trace, focus.function).filter(
    (own) => own === (focus.module ?? own),
  );
  if (modules.length === 1)
    state.set({ ...showingFunction(trace, focus), inclusive: state.get("inclusive") });
  else
    state.set({
      ...focusingOn(focus, row.inlined ? "up" : "down"),
      view: "tree",
      weight: "cpu",
      search: "",
    });
}

function nameColumns<T extends Row>(trace: Trace, hasTags: boolean): Column<T>[] {
  return [
    functionColumn<T>(trace, (row) => inlinedTag(row.inlined === true), hasTags ? TAG_WIDTH : 0),
    textColumn<T>("Module", moduleOf, { width: 140, className: "muted" }),
  ];
}

function totalColumns({ trace, source, unit }: Selection): Column<Total>[] {
  const title = (name: string): string => (unit === "ns" ? `${name} ms` : name);
  return [
    ...nameColumns<Total>(trace, true),
    shareColumn("Share", (row) => row.total_percent / 100),
    valueColumn(source, (row) => row.total_value, title("Total")),
    { ...valueColumn<Total>(source, (row) => row.self_value, title("Self")), spare: 1 },
    { ...numberColumn<Total>("Samples", (row) => row.total_samples, count, 76), spare: 2 },
  ];
}

function functionsPane(trace: Trace): Part {
  const moduleTable = new DataTable<Figures>({
    name: "modules",
    noun: "modules",
    unsearched: true,
    isChosen: (row) => moduleOf(row) === state.get("module"),
    choose: (row) =>
      state.set({ module: moduleOf(row) === state.get("module") ? "" : moduleOf(row) }),
  });
  const [functionTable, totalTable] = ["functions", "totals"].map(
    (name) => new DataTable<Row>({ name, noun: "functions", choose: (row) => choose(trace, row) }),
  );
  const modulesIn = samplesBy("module", moduleOf);
  const functionsIn = samplesBy("module,function", functionKey);
  const totalsIn = latest((selection: Selection) =>
    selection.ask("inclusive", ONE_SOURCE).rows<Total>("samples"),
  );
  const totalTitle = h("span");
  const functionPanel = panel("Functions", functionTable.element);
  const totalPanel = panel(totalTitle, totalTable.element);
  return {
    element: h(
      "div",
      "split wide-right",
      panel("Modules", moduleTable.element),
      h("div", "stack", functionPanel, totalPanel),
    ),
    update(selection) {
      const [module, query] = [state.get("module"), state.get("search").trim()];
      const [perCpu, isInclusive] = [state.get("perCpu") !== "", state.get("inclusive") !== ""];
      const inModule = <T extends Row>(rows: T[]): T[] =>
        module ? rows.filter((row) => row.module === module) : rows;
      const modules = modulesIn(selection, perCpu);
      moduleTable.show([moduleColumn(trace, moduleOf), ...modules.columns(moduleOf)], modules.rows);

      // A search finds the functions that a flat profile has no row for, too.
      const functions = isInclusive ? undefined : functionsIn(selection, perCpu);
      const sampled = new Set(query ? functions?.rows.map((row) => row.function) : []);
      const matches = matcherOf(query);
      const totals = (isInclusive || query ? inModule(totalsIn(selection)) : []).filter(
        (row) => isInclusive || (!sampled.has(row.function) && matches(row.function)),
      );
      const isFound =
        !!functions &&
        inModule(functions.rows).some(
          (row) => matches(textIn(row, "function")) || matches(moduleOf(row)),
        );
      totalPanel.hidden = !isInclusive && !totals.length;
      functionPanel.hidden = isInclusive || (!isFound && !totalPanel.hidden);
      fill(
        totalTitle,
        isInclusive
          ? "Functions, with all that they call"
          : "Functions with no time of their own, or inlined",
      );
      if (functions)
        functionTable.show(
          [...nameColumns(trace, false), ...functions.columns(functionKey)],
          inModule(functions.rows),
        );
      totalTable.show(totalColumns(selection) as Column<Row>[], totals);
    },
  };
}

function crumbs(listed: Focus | undefined): Child[] {
  const module = listed?.module ?? state.get("module");
  return [
    link("All modules", { module: "", function: "", line: "" }),
    module && link(module, { module, function: "", line: "" }),
    listed && nameHeading(listed.function, innerWidth - 640),
  ];
}

function controls(listed: Focus | undefined): Child[] {
  const [perCpu, inclusive] = [state.get("perCpu"), state.get("inclusive")];
  return [
    h("nav", { class: "crumbs", "aria-label": "Drill-down" }, ...crumbs(listed)),
    listed && copyButton("Copy name", listed.function),
    listed &&
      link("Callers", { ...focusingOn(listed, "up"), view: "tree", weight: "cpu", search: "" }),
    h("span", "spacer"),
    !listed && legend(["user", "user"], ["kernel", "kernel"]),
    !listed &&
      segmented("Time", [
        { label: "Self", isChosen: !inclusive, changes: { inclusive: "" } },
        { label: "Total", isChosen: !!inclusive, changes: { inclusive: 1 } },
      ]),
    segmented("Detail", [
      { label: "Per CPU", isChosen: !!perCpu, changes: { perCpu: perCpu ? "" : 1 } },
    ]),
  ];
}

export function codeView(trace: Trace): View {
  if (!trace.has("samples")) {
    return fixedView(
      lack(
        trace,
        "samples",
        [
          "To sample on a timer, give -F, or name nothing else to record:",
          "kerntide record -F 997 -- COMMAND",
        ],
        [
          "To sample on a hardware or software event, give -e:",
          "kerntide record -e page-faults -- COMMAND",
        ],
      ),
    );
  }
  const toolbar = h("div", "toolbar");
  const body = h("div", "grows");
  const listingFor = latest((module: string, name: string) =>
    name ? listingOf(trace, module || modulesWithCode(trace, name)[0], name) : undefined,
  );
  const chosenListing = () => listingFor(state.get("module"), state.get("function"));
  const paneFor = latest((listing: ReturnType<typeof listingOf>) =>
    listing ? listingPane(listing) : functionsPane(trace),
  );
  return {
    element: h("div", "view", toolbar, body),
    update(selection) {
      const listing = chosenListing();
      keepingFocus(toolbar, () =>
        fill(toolbar, ...controls(listing && { function: listing.name, module: listing.module })),
      );
      const pane = paneFor(listing);
      if (!pane.element.isConnected) {
        const hadFocus = body.contains(document.activeElement);
        fill(body, pane.element);
        if (hadFocus) body.querySelector<HTMLElement>(".table")?.focus();
      }
      pane.update(selection);
    },
    commands(selection) {
      const listing = chosenListing();
      const command = (...words: string[]): Command => ({
        words,
        options: selection.options(EVERY_SOURCE),
      });
      if (listing) return [command("annotate", listing.name, "--module", listing.module)];
      const by = (keys: string): Command =>
        command("report", "--by", keys + (state.get("perCpu") ? ",cpu" : ""));
      const totals = { words: ["report", "--inclusive"], options: selection.options(ONE_SOURCE) };
      return state.get("inclusive")
        ? [totals, by("module")]
        : [by("module,function"), by("module"), ...(state.get("search") ? [totals] : [])];
    },
  };
}
