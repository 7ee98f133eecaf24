// Several traces: the differential flame graph, and the table that `kerntide compare` prints.
import { type Answer, answerAt, numberIn, type Row, textIn } from "../data/answer";
import { memoized } from "../data/lazy";
import { table, text } from "../data/page";
import { IDLE, type Trace, traces } from "../data/trace";
import { FlameGraph, type Flames } from "../flame/graph";
import { chosenDirection, directionControl, placeOf } from "../flame/stacks";
import { type Branch, type Direction, treeOf } from "../query/branches";
import { Difference } from "../query/difference";
import { type Profile, profileOf } from "../query/profile";
import { NO_FILTER, Selection } from "../query/selection";
import { state } from "../state";
import { type Column, numberColumn, textColumn } from "../ui/columns";
import { absence, dropdown, legend, panel } from "../ui/controls";
import { fill, h, keepingFocus, link } from "../ui/dom";
import { amount, baseName, count, fixed, percent, signedPercent } from "../ui/format";
import { DataTable } from "../ui/table";
import { tint } from "../ui/theme";
import { warningList } from "./accounts";
import { fixedView, latest, type View } from "./view";

// The ends of the axis that intervals are drawn on, and the change that has the strongest colour.
const INTERVAL_LIMIT = 100;
const FULL_COLOUR = 0.5;

const busyProfileOf = memoized(
  (trace: Trace): Profile =>
    profileOf(new Selection(trace, NO_FILTER), "cpu", { skippedMode: IDLE }),
);

function fillOfChange(branch: Branch): string {
  const { before, after } = branch as Difference;
  const change = (after - before) / Math.max(before, after) || 0;
  const strength = Math.min(1, Math.abs(change) / FULL_COLOUR);
  return tint(change > 0 ? 18 : 208, 95 * strength, 0.1 + 1.1 * strength);
}

function flamesOf(before: Trace[], after: Trace[], direction: Direction): Flames {
  const side = (runs: Trace[], isNew: boolean) =>
    runs.map((run) => ({
      branch: treeOf(busyProfileOf(run), direction),
      isNew,
      scale: 1 / runs.length,
    }));
  const root = new Difference([...side(before, false), ...side(after, true)]);
  const { unit } = busyProfileOf(before[0]);
  const change = (branch: Difference): string =>
    branch.before ? signedPercent(100 * (branch.after / branch.before - 1)) : "only in the new";
  return {
    root,
    rootLabel: `all: ${amount(root.before, unit)} to ${amount(root.after, unit)}, ${change(root)}`,
    noun: "samples",
    fill: fillOfChange,
    describe(branch) {
      const own = branch as Difference;
      return {
        title: text(own.name) || "Everything",
        facts: [
          ["In", placeOf(own)],
          ["Old", amount(own.before, unit)],
          ["New", amount(own.after, unit)],
          ["Change", change(own)],
          ["Samples", count(own.count)],
        ],
      };
    },
  };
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
    ...numberColumn<Row>(title, (row) => numberIn(row, name), signedPercent, 96),
    show(row) {
      const value = numberIn(row, name);
      return value === null ? h("span", "muted", unbounded) : signedPercent(value);
    },
  });
  return [
    mean("Old", "base"),
    mean("New", "new"),
    change("Change", "change_percent", "new"),
    change("Low", "low", ""),
    change("High", "high", "any"),
    textColumn("Interval", () => null, {
      width: 200,
      show: intervalBar,
      unsorted: true,
      hint: `From −${INTERVAL_LIMIT}% to +${INTERVAL_LIMIT}%`,
    }),
    textColumn("Verdict", (row) => textIn(row, "verdict"), { width: 84, show: verdictOf }),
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

function totalsOf(answer: Answer): HTMLElement[] {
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
      changes: { [key]: run.index, zoom: "" },
    })),
  );
}

function comparisonView(answer: Answer, rows: Row[]): View {
  const total = answer.tables.total?.[0];
  const notes = table("comparisonNotes", "text");
  const graph = new FlameGraph();
  const rowTable = new DataTable<Row>({ name: "comparison", noun: "functions" });
  const columns = [
    textColumn<Row>("Function", (row) => textIn(row, "function"), { leastWidth: 260 }),
    ...(total ? versusColumns(total) : sideBySideColumns(rows[0] ?? {})),
  ];
  const unlike = h(
    "p",
    "table-notice",
    "These two count different things, so their stacks cannot be compared.",
  );
  const toolbar = h("div", "toolbar");
  const flames = latest((against: Trace, trace: Trace, direction: Direction) =>
    total
      ? flamesOf(
          traces().filter((run) => !run.isNew),
          traces().filter((run) => run.isNew),
          direction,
        )
      : flamesOf([against], [trace], direction),
  );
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
          panel(
            h(
              "span",
              {},
              "Change by stack ",
              h(
                "span",
                "muted",
                "widths are the mean of both sides; colours are not tested against chance",
              ),
            ),
            graph.element,
            unlike,
          ),
          panel(
            h(
              "span",
              {},
              "Change by function ",
              h("span", "muted", Array.from(notes.text, text).join(". ")),
            ),
            rowTable.element,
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
          directionControl(),
          !total && runChooser("Old", "against", against),
          !total && runChooser("New", "trace", trace),
          ...totalsOf(answer),
          state.get("zoom") && link("Zoom out", { zoom: "" }),
          h("span", "spacer"),
          legend(["faster", "less"], ["idle", "the same"], ["slower", "more"]),
        ),
      );
      const isAlike = total || busyProfileOf(against).unit === busyProfileOf(trace).unit;
      graph.element.hidden = !isAlike;
      unlike.hidden = !!isAlike;
      if (isAlike)
        graph.show(flames(against, trace, chosenDirection()), state.get("search").trim());
      rowTable.show(columns, rows);
    },
  };
}

export function compareView(): View {
  const stored = table("comparison", "answer");
  if (!stored.rows) {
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
  const answer = answerAt(stored.answer[0]);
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
