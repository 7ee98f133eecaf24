// Several traces: the differential flame graph, and the table that `kerntide compare` prints.
import { modulesWithCode } from "../data/code";
import { latest } from "../data/lazy";
import { type StoredAnswer, stored } from "../data/page";
import { type Trace, traces, unitOf } from "../data/trace";
import { numberIn, type Row, textIn } from "../engine/answer";
import type { Option } from "../engine/engine";
import { FlameGraph, type Flames } from "../flame/graph";
import { directionControl, isUpward, placeOf, showingFunction } from "../flame/stacks";
import { type Branch, Tree } from "../flame/tree";
import { choosingTrace, state } from "../state";
import { type Column, numberColumn, textColumn } from "../ui/columns";
import { absence, dropdown, legend, panel, warningList } from "../ui/controls";
import { button, fill, h, keepingFocus, link } from "../ui/dom";
import { amount, baseName, count, fixed, percent, signedPercent } from "../ui/format";
import { copyButton, nameHeading } from "../ui/names";
import { DataTable } from "../ui/table";
import { tint } from "../ui/theme";
import { titledBy } from "../ui/tooltip";
import { fixedView, type View } from "./view";

// The ends of the axis that intervals are drawn on, and the change that has the strongest colour.
const INTERVAL_LIMIT = 100;
const FULL_COLOUR = 0.5;

function mainUnitOf(trace: Trace): string {
  return unitOf(trace.sources().find(({ name }) => name === trace.facts().main_source));
}

function fillOfChange({ before, after }: Branch): string {
  const change = (after - before) / Math.max(before, after) || 0;
  const strength = Math.min(1, Math.abs(change) / FULL_COLOUR);
  return tint(change > 0 ? 18 : 208, 95 * strength, 0.1 + 1.1 * strength);
}

function flamesOf(before: Trace[], after: Trace[], upward: boolean): Flames {
  const side = (name: string, runs: Trace[]): Option => [
    name,
    runs.map(({ index }) => index).join(","),
  ];
  const direction: Option[] = upward ? [["upward", "yes"]] : [];
  const tree = new Tree(after[0], [side("old", before), side("new", after), ...direction]);
  const { root } = tree;
  const unit = mainUnitOf(before[0]);
  const change = (branch: Branch): string =>
    branch.before ? signedPercent(100 * (branch.after / branch.before - 1)) : "only in the new";
  return {
    tree,
    rootLabel: `all: ${amount(root.before, unit)} to ${amount(root.after, unit)}, ${change(root)}`,
    noun: "samples",
    fill: fillOfChange,
    describe: (branch) => ({
      ...titledBy(branch.function || "Everything"),
      facts: [
        ["In", placeOf(tree.trace, branch)],
        ["Old", amount(branch.before, unit)],
        ["New", amount(branch.after, unit)],
        ["Change", change(branch)],
        ["Samples", count(branch.count)],
      ],
    }),
  };
}

/**
 * Goes to the function in the last run that sampled it, or else the last run of a side that has it.
 */
function showFunction(name: string, isGone: boolean): void {
  const runs = traces()
    .filter((run) => !(isGone && run.isNew))
    .reverse();
  const trace = runs.find((run) => modulesWithCode(run, name).length) ?? runs[0];
  state.set({
    ...choosingTrace(trace.index),
    zoom: "",
    ...showingFunction(trace, { function: name, module: null }),
  });
}

function intervalBar(row: Row): HTMLElement {
  const place = (value: number): string =>
    `${50 + (50 * Math.max(-INTERVAL_LIMIT, Math.min(INTERVAL_LIMIT, value))) / INTERVAL_LIMIT}%`;
  const element = h("div", `interval ${textIn(row, "verdict")}`);
  element.style.setProperty("--low", place(numberIn(row, "low") ?? -INTERVAL_LIMIT));
  element.style.setProperty("--high", place(numberIn(row, "high") ?? INTERVAL_LIMIT));
  element.style.setProperty("--middle", place(numberIn(row, "change_percent") ?? INTERVAL_LIMIT));
  return element;
}

function versusColumns(total: Row): Column<Row>[] {
  const isTime = numberIn(total, "base_ms") !== null;
  const mean = (title: string, name: string): Column<Row> =>
    isTime
      ? numberColumn(`${title} ms`, (row) => numberIn(row, `${name}_ms`), fixed)
      : numberColumn(title, (row) => numberIn(row, `${name}_value`), count, 120);
  const change = (title: string, name: string, unbounded: string): Column<Row> => ({
    ...numberColumn<Row>(title, (row) => numberIn(row, name), signedPercent, 84),
    show(row) {
      const value = numberIn(row, name);
      return value === null ? h("span", "muted", unbounded) : signedPercent(value);
    },
  });
  return [
    textColumn("Verdict", (row) => textIn(row, "verdict"), { width: 84, show: verdictOf }),
    change("Change", "change_percent", "new"),
    mean("Old", "base"),
    mean("New", "new"),
    { ...change("Low", "low", ""), spare: 1 },
    { ...change("High", "high", "any"), spare: 2 },
    textColumn("Interval", () => null, {
      width: 200,
      show: intervalBar,
      unsorted: true,
      hint: `From −${INTERVAL_LIMIT}% to +${INTERVAL_LIMIT}%`,
      spare: 3,
    }),
  ];
}

function verdictOf(row: Row): HTMLElement {
  return h("span", `verdict ${textIn(row, "verdict")}`, textIn(row, "verdict"));
}

/** Each run's amount, and then their range. */
function sideBySideColumns(first: Row): Column<Row>[] {
  const column = (name: string, title: string): Column<Row> => {
    const format = name.endsWith("percent")
      ? (value: number) => percent(value / 100)
      : name.endsWith("ms")
        ? fixed
        : count;
    return {
      ...numberColumn<Row>(
        title,
        (row) => numberIn(row, name),
        format,
        Math.max(96, 24 + 8 * title.length),
      ),
      hint: name,
    };
  };
  const names = Object.keys(first);
  const ofRuns = names.filter((name) => / (ms|value)$/.test(name));
  const short = ofRuns.map(baseName);
  const areDistinct = new Set(short).size === short.length;
  const ranges = names.filter((name) => /^(min|median|max)_(ms|value|percent)$/.test(name));
  return [
    column("mean_percent", "Mean share"),
    ...ofRuns.map((name, index) => column(name, areDistinct ? short[index] : name)),
    ...ranges.map((name) =>
      column(name, `M${name.slice(1).replace("_percent", " share").replace("_", " ")}`),
    ),
  ];
}

const MEASURES: Record<string, string> = { cpu: "CPU time", elapsed: "Elapsed" };

function totalOf(total: Row, label: string): HTMLElement {
  const figure = (name: string): string => {
    const value = numberIn(total, name);
    return value === null ? "any amount" : signedPercent(value);
  };
  return h(
    "span",
    "total",
    h("strong", {}, `${label} ${figure("change_percent")}`),
    h("span", "muted", `from ${figure("low")} to ${figure("high")}`),
    verdictOf(total),
  );
}

function totalsOf(answer: StoredAnswer): HTMLElement[] {
  const total = answer.tables.total?.[0];
  if (!total)
    return [
      h("span", "muted", "For intervals and verdicts, put --vs between the old runs and the new."),
    ];
  const measured = (answer.tables.totals ?? []).filter(
    (row) => textIn(row, "basis") && textIn(row, "basis") !== "samples",
  );
  const repeatsCpu =
    numberIn(total, "base_ms") !== null && measured.some((row) => textIn(row, "measure") === "cpu");
  return [
    ...(repeatsCpu ? [] : [totalOf(total, "In all")]),
    ...measured.map((row) => totalOf(row, MEASURES[textIn(row, "measure")])),
  ];
}

function runChooser(label: string, key: "against" | "trace", chosen: Trace): HTMLElement {
  return dropdown(
    label,
    traces().map((run) => ({
      label: `${label}: ${run.name}`,
      isChosen: run === chosen,
      changes: key === "trace" ? choosingTrace(run.index) : { against: run.index },
    })),
  );
}

function comparisonView(answer: StoredAnswer, rows: Row[]): View {
  const total = answer.tables.total?.[0];
  const notes = (answer.tables.notes ?? []).map((row) => textIn(row, "text")).join(". ");
  const graph = new FlameGraph();
  const rowTable = new DataTable<Row>({
    name: "comparison",
    noun: "functions",
    choose: (row) => showFunction(textIn(row, "function"), (row.new_ms ?? row.new_value) === 0),
  });
  const columns = [
    textColumn<Row>("Function", (row) => textIn(row, "function"), {
      leastWidth: 340,
      nameMargin: 0,
    }),
    ...(total ? versusColumns(total) : sideBySideColumns(rows[0] ?? {})),
  ];
  const unlike = h(
    "p",
    "table-notice",
    "These two count different things, so their stacks cannot be compared.",
  );
  const [toolbar, graphBar] = [h("div", "toolbar wraps"), h("div", "toolbar wraps")];
  const sides = [false, true].map((isNew) => traces().filter((run) => run.isNew === isNew));
  const flames = latest((against: Trace, trace: Trace, upward: boolean) =>
    total ? flamesOf(sides[0], sides[1], upward) : flamesOf([against], [trace], upward),
  );
  const titled = (title: string, note: string): HTMLElement =>
    h("span", { title: note }, `${title} `, h("span", "muted", note));
  return {
    element: h(
      "div",
      "view",
      toolbar,
      warningList(answer.warnings),
      h(
        "div",
        "grows",
        h(
          "div",
          "stack",
          panel(titled("Change by function", notes), rowTable.element),
          panel(
            titled(
              "Change by stack",
              "widths are the mean of both sides; colours are not tested against chance",
            ),
            graphBar,
            graph.element,
            unlike,
          ),
        ),
      ),
    ),
    update() {
      const against = traces()[state.number("against") ?? 0] ?? traces()[0];
      const trace = traces()[state.number("trace") ?? -1] ?? traces()[traces().length - 1];
      keepingFocus(toolbar, () =>
        fill(
          toolbar,
          !total && runChooser("Old", "against", against),
          !total && runChooser("New", "trace", trace),
          ...totalsOf(answer),
        ),
      );
      rowTable.show(columns, rows);
      const isAlike = total || mainUnitOf(against) === mainUnitOf(trace);
      graph.element.hidden = !isAlike;
      unlike.hidden = !!isAlike;
      const showControls = (zoomed?: Branch): void =>
        keepingFocus(graphBar, () =>
          fill(
            graphBar,
            directionControl(false),
            zoomed?.function &&
              h(
                "span",
                "zoomed",
                nameHeading(zoomed.function, 260),
                copyButton("Copy name", zoomed.function),
                button("plain-link", "Function", () =>
                  showFunction(zoomed.function, !zoomed.after),
                ),
              ),
            state.get("zoom") && link("Zoom out", { zoom: "" }),
            h("span", "spacer"),
            legend(["faster", "less"], ["idle", "the same"], ["slower", "more"]),
          ),
        );
      if (isAlike) graph.show(flames(against, trace, isUpward()), state.get("search").trim());
      showControls(graph.zoomedBranch);
    },
    commands: () => [{ words: ["compare"], options: [] }],
  };
}

export function hasComparison(): boolean {
  return !!stored.comparison?.().tables.comparison;
}

export function compareView(): View {
  const answer = stored.comparison?.();
  if (!answer) {
    return fixedView(
      absence(
        "This page has one trace",
        ["To compare runs, name several traces:", "kerntide view old.tide new.tide"],
        [
          "Repeated runs, from record --repeat 8, give sure verdicts:",
          "kerntide view OLD... --vs NEW...",
        ],
      ),
    );
  }
  const rows = answer.tables.comparison;
  if (rows) return comparisonView(answer, rows);
  return fixedView(
    h(
      "div",
      "absence",
      h("h2", {}, "These traces cannot be compared"),
      warningList(answer.warnings),
    ),
  );
}
