import { spanAt } from "../data/items";
import { latest } from "../data/lazy";
import { type Trace, threadLabel } from "../data/trace";
import { named } from "../engine/engine";
import { addsToPicks, isPicked, toggleTasks } from "../picks";
import type { Aspect, Selection } from "../selection";
import { NO_FOCUS, state } from "../state";
import { marking, wakerLink } from "../timeline/marks";
import { type Column, longest, numberColumn, searched, textColumn } from "../ui/columns";
import { lack, legend, panel, stackedBar } from "../ui/controls";
import { type Child, fill, h, link } from "../ui/dom";
import { count, duration, fixed, hashOf } from "../ui/format";
import { DataTable } from "../ui/table";
import { choosesRow, HistogramPanel, stackList } from "./details";
import { fixedView, type View } from "./view";

export const WAIT_ASPECTS: Aspect[] = ["range", "within", "tasks", "cpus"];
const ACTIVITIES = ["running", "ready", "blocked"] as const;

/** These two types are the rows of `kerntide waits`. */
type ThreadTimes = Record<
  `${(typeof ACTIVITIES)[number] | "lifetime"}_ms` | "tid" | "waits" | "preemptions",
  number
> & { thread: string };

type Wait = Record<"tid" | "ms" | "count" | "max_ms", number> &
  Record<"reason" | "waker" | "function" | "call" | "stack", string | null> & { thread: string };

/** A row's names, which must match src/viewer/waits.c. */
function namesOf(wait: Wait): string[] {
  return [threadLabel(wait), wait.reason ?? "", wait.waker ?? "", wait.stack ?? ""];
}

const idOf = (wait: Wait): string => String(hashOf(namesOf(wait).join("\0")));

const THREAD_COLUMNS: Column<ThreadTimes>[] = [
  textColumn<ThreadTimes>("Thread", threadLabel),
  textColumn("Split", () => null, {
    unsorted: true,
    leastWidth: 80,
    show: (row) =>
      stackedBar(ACTIVITIES.map((name) => [name, row[`${name}_ms`] / row.lifetime_ms])),
  }),
  numberColumn("Running ms", (row) => row.running_ms, fixed, 96),
  numberColumn("Ready ms", (row) => row.ready_ms, fixed, 84),
  numberColumn("Blocked ms", (row) => row.blocked_ms, fixed, 96),
  numberColumn("Waits", (row) => row.waits, count, 68),
  { ...numberColumn<ThreadTimes>("Preempted", (row) => row.preemptions, count, 92), spare: 1 },
];

function waitColumns(waits: Wait[]): Column<Wait>[] {
  const most = longest(waits, ({ ms }) => ms);
  return [
    { ...numberColumn<Wait>("ms", ({ ms }) => ms, fixed, 84), bar: ({ ms }) => ms / most || 0 },
    numberColumn("Count", (wait) => wait.count, count, 64),
    { ...numberColumn<Wait>("Longest", (wait) => 1e6 * wait.max_ms, duration, 80), spare: 1 },
    textColumn<Wait>("Thread", threadLabel, { leastWidth: 120 }),
    textColumn("Reason", (wait) => wait.reason, { width: 96 }),
    textColumn("Waker", (wait) => wait.waker, { width: 104 }),
    textColumn("Function", (wait) => wait.function, { leastWidth: 160, nameMargin: 0 }),
    textColumn("Call", (wait) => wait.call, { nameMargin: 0, spare: 2 }),
  ];
}

function tablesIn(selection: Selection): { threads: ThreadTimes[]; waits: Wait[] } {
  const answer = selection.ask("waits", WAIT_ASPECTS);
  const threads = answer.rows<ThreadTimes>("threads");
  // On a whole machine most threads only sleep, and would hide the waits that matter.
  const sleepers = new Set(
    threads.filter((row) => !row.running_ms && !row.ready_ms).map(threadLabel),
  );
  const neverWoke = (wait: Wait): number => Number(sleepers.has(threadLabel(wait)));
  return { threads, waits: answer.rows<Wait>("waits").sort((a, b) => neverWoke(a) - neverWoke(b)) };
}

/** A search keeps the threads that it names, and those that have a wait which it finds. */
function threadsFound(threads: ThreadTimes[], waits: Wait[]): ThreadTimes[] {
  const query = state.get("search");
  const found = new Set(
    [
      ...searched(threads, THREAD_COLUMNS, query),
      ...searched(waits, waitColumns(waits), query),
    ].map(threadLabel),
  );
  return threads.filter((row) => found.has(threadLabel(row)));
}

function describeLongest(trace: Trace, item: number): Child[] {
  const { span, frames = [] } = spanAt(trace, item) ?? {};
  if (!span) return [];
  return [
    h(
      "div",
      "links",
      link("See the longest on the timeline", marking("span", item, [span.start_ns, span.end_ns])),
      wakerLink(trace, item),
    ),
    stackList(trace, frames) || h("p", "table-notice", "This wait has no stack."),
  ];
}

export function waitsView(trace: Trace): View {
  if (!trace.has("switches")) {
    return fixedView(
      lack(trace, "context switches", [
        "To see where threads wait and who wakes them, give --profile waits:",
        "sudo kerntide record --profile waits -- COMMAND",
      ]),
    );
  }
  const threadTable = new DataTable<ThreadTimes>({
    name: "threads",
    noun: "threads",
    unsearched: true,
    isChosen: ({ tid }) => isPicked("tids", { id: tid }),
    choose: ({ tid, thread }, event) =>
      toggleTasks(trace, "tids", [{ id: tid, name: thread }], addsToPicks(event)),
  });
  const waitTable = new DataTable<Wait>({ name: "waits", noun: "waits", ...choosesRow(idOf) });
  const histogram = new HistogramPanel();
  const stack = h("div", "details");
  const flameLink = h("span");
  const tablesFor = latest(tablesIn);
  const spreadFor = latest((selection: Selection, wait: Wait | undefined) =>
    selection.ask("wait-spread", WAIT_ASPECTS, named(wait ? namesOf(wait) : [])),
  );
  const key = legend(...ACTIVITIES.map((name): [string, string] => [name, name]));
  const threadPanel = panel(h("span", "spread", "Threads", key), threadTable.element);
  threadPanel.classList.add("short");
  return {
    element: h(
      "div",
      "view",
      h(
        "div",
        "grows",
        h(
          "div",
          "split narrow-right",
          h(
            "div",
            "stack",
            threadPanel,
            panel(h("span", "spread", "Blocked time", flameLink), waitTable.element),
          ),
          h("div", "stack side", histogram.element, panel("Stack", stack)),
        ),
      ),
    ),
    update(selection) {
      const { threads, waits } = tablesFor(selection);
      const chosen = state.get("row")
        ? waits.find((wait) => idOf(wait) === state.get("row"))
        : undefined;
      threadTable.show(THREAD_COLUMNS, threadsFound(threads, waits));
      waitTable.show(waitColumns(waits), waits);
      fill(flameLink, link("As a flame graph", { view: "flame", weight: "waiting", ...NO_FOCUS }));
      const spread = spreadFor(selection, chosen);
      histogram.show(chosen ? "Lengths of this wait" : "Lengths of all waits", spread, duration);
      const advice = h("p", "table-notice", "Choose a wait to see its stack.");
      fill(
        stack,
        ...(chosen ? describeLongest(trace, spread.numbers("longest", "item")[0]) : [advice]),
      );
    },
    commands: (selection) => [{ words: ["waits"], options: selection.options(WAIT_ASPECTS) }],
  };
}
