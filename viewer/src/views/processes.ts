// The tree of processes, each with a bar for its life.
import { latest } from "../data/lazy";
import type { Trace } from "../data/trace";
import type { Option } from "../engine/engine";
import { addsToPicks, isPicked, toggleTasks } from "../picks";
import type { Aspect, Selection } from "../selection";
import { state } from "../state";
import { type Column, numberColumn, textColumn } from "../ui/columns";
import { legend, segmented, warningList } from "../ui/controls";
import { fill, h, keepingFocus } from "../ui/dom";
import { duration, fixed } from "../ui/format";
import { DataTable } from "../ui/table";
import { moment, ticksBetween } from "../ui/time";
import type { View } from "./view";

/** A picked process is only marked, so that the tree stays for picking another. */
const ASPECTS: Aspect[] = ["range", "within"];
// The Lifetime column's least share of the window's width.
const LIFE_SHARE = 0.28;
const INDENT = 10;
const MIN_NAME_WIDTH = 70;
const TICK_SPACING = 64;

/** A row of `kerntide processes`. */
type Process = Record<"pid" | "depth" | "start_ms" | "duration_ms", number> &
  Record<"cpu_ms" | "path_ms" | "exit_status" | "signal", number | null> & {
    critical: boolean;
    name: string;
    command: string | null;
  };

function placeOf({ from, to }: Selection, time: number): number {
  return Math.max(0, Math.min(100, (100 * (time - from)) / (to - from)));
}

function axis(selection: Selection, room: number): HTMLElement {
  const { trace, from, to } = selection;
  const least = (TICK_SPACING * (to - from)) / room;
  const ticks = ticksBetween(trace.clock(), from, to, least).filter(
    ({ time }) => time + 0.7 * least < to,
  );
  return h(
    "div",
    { class: "life-axis", "aria-label": "Lifetime" },
    ...ticks.map(({ time, label }) => {
      const tick = h("span", {}, label);
      tick.style.left = `${placeOf(selection, time)}%`;
      return tick;
    }),
  );
}

function lifeBar(selection: Selection, process: Process): HTMLElement {
  const [start, length] = [1e6 * process.start_ms, 1e6 * process.duration_ms];
  const bar = h("span", process.critical ? "critical" : "");
  bar.style.left = `${placeOf(selection, start)}%`;
  bar.style.width = `${placeOf(selection, start + length) - placeOf(selection, start)}%`;
  const title = `${duration(length)}, from ${moment(selection.trace.clock(), start)}`;
  return h("div", { class: "life", title }, bar);
}

/** Indents only in tree order. In any other, a process would seem a child of the row above. */
function indentedName({ depth, critical }: Process, text: string, room: number): HTMLElement {
  const name = h(critical ? "strong" : "span", {}, text);
  const isTree = !state.get("sort") && !state.get("search").trim();
  name.style.marginLeft = `${isTree ? Math.min(INDENT * depth, room - MIN_NAME_WIDTH) : 0}px`;
  return name;
}

function statusOf({ exit_status, signal }: Process): HTMLElement {
  const title = signal === null ? undefined : `Killed by signal ${signal}`;
  return h("span", { class: exit_status ? "doubtful" : undefined, title }, `${exit_status ?? ""}`);
}

function columnsOf(selection: Selection, rows: Process[]): Column<Process>[] {
  const optional: Column<Process>[] = [
    numberColumn("CPU ms", (row) => row.cpu_ms, fixed, 84),
    {
      ...numberColumn<Process>("Critical ms", (row) => row.path_ms || null, fixed, 92),
      hint: "Its time on the command's critical path",
      spare: 1,
    },
    { ...numberColumn<Process>("Status", (row) => row.exit_status, String, 64), show: statusOf },
    textColumn("Command", (row) => row.command, { className: "code", leastWidth: 240, spare: 2 }),
  ];
  return [
    textColumn("Process", (row) => row.name, { width: 170, show: indentedName }),
    textColumn("PID", (row) => String(row.pid), { width: 72 }),
    textColumn("Lifetime", () => null, {
      leastWidth: Math.round(LIFE_SHARE * innerWidth),
      unsorted: true,
      heading: (room) => axis(selection, room),
      show: (row) => lifeBar(selection, row),
    }),
    { ...numberColumn<Process>("Start ms", (row) => row.start_ms, fixed, 84), spare: 3 },
    numberColumn("Duration ms", (row) => row.duration_ms, fixed, 102),
    ...optional.filter(({ value }) => rows.some((row) => value(row) !== null)),
  ];
}

export function processesView(trace: Trace): View {
  const table = new DataTable<Process>({
    name: "processes",
    noun: "processes",
    isChosen: ({ pid }) => isPicked("pids", { id: pid }),
    choose: ({ pid }, event) => toggleTasks(trace, "pids", [{ id: pid }], addsToPicks(event)),
  });
  const [toolbar, notices] = [h("div", "toolbar"), h("div", "event-notices")];
  const isCritical = (): boolean => trace.has("wakeups") && state.get("critical") !== "";
  const tableFor = latest((options: string) => {
    const answer = trace.ask("processes", JSON.parse(options) as Option[]);
    return { answer, rows: answer.rows<Process>("processes") };
  });
  return {
    element: h(
      "div",
      "view",
      toolbar,
      h("div", "grows", h("div", "stack", notices, h("section", "panel", table.element))),
    ),
    update(selection) {
      const options = [...selection.options(ASPECTS), ...(isCritical() ? [["critical", ""]] : [])];
      const { answer, rows } = tableFor(JSON.stringify(options));
      const hasPath = isCritical() || rows.some(({ critical }) => critical);
      keepingFocus(toolbar, () =>
        fill(
          toolbar,
          hasPath &&
            segmented("Processes", [
              { label: "All", isChosen: !isCritical(), changes: { critical: "" } },
              { label: "On the critical path", isChosen: isCritical(), changes: { critical: 1 } },
            ]),
          h("span", "hint", answer.headlines[0]),
          trace.facts().lacks_arguments &&
            h("span", "muted hint", "For command lines, make the page with --with-arguments."),
          h("span", "spacer"),
          hasPath && legend(["path", "on the critical path"], ["user", "off it"]),
        ),
      );
      fill(notices, warningList(answer.warnings));
      table.show(columnsOf(selection, rows), rows);
    },
    commands: (selection) => [
      {
        words: ["processes", ...(isCritical() ? ["--critical"] : [])],
        options: selection.options(ASPECTS),
      },
    ],
  };
}
