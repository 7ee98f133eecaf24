// One trace's tables. README.md says how their columns are coded.
import { type Answer, answerAt, numberIn, type Row, textIn } from "./answer";
import { lazy } from "./lazy";
import { type Table, table, text } from "./page";

/** Rows of the last mode have time, but are no samples. */
export const MODES = ["user", "kernel", "idle", "unsampled"] as const;
export const [USER, KERNEL, IDLE, UNSAMPLED] = [0, 1, 2, 3];
export const [RUNNING, READY, BLOCKED] = [0, 1, 2];

export interface Incident {
  start: number;
  end: number;
  isLoss: boolean;
  row: Row;
}

/** A thread as a user knows it. In `threads` it has a row for each program that it ran. */
export interface Task {
  tid: number;
  pid: number;
  name: string;
  process: string;
}

const descriptions = lazy(() =>
  table(
    "traces",
    "name",
    "accounts",
    "from",
    "to",
    "isNew",
    "filter",
    "isWholeSystem",
    "hasKernelSamples",
    "hasWakeups",
    "mainSource",
    "ticksPerSecond",
    "damagedParts",
    "damagedEventBlocks",
  ),
);

function tablesOf(index: number) {
  const of = <Name extends string>(name: string, ...columns: Name[]): Table<Name> =>
    table(`${index}/${name}`, ...columns);
  return {
    threads: of("threads", "name", "tid", "process", "pid", "start", "end"),
    sources: of("sources", "name", "isTimer", "isFollower", "isEstimate", "isNotCounted"),
    samples: of(
      "samples",
      "time",
      "thread",
      "cpu",
      "mode",
      "source",
      "period",
      "node",
      "instruction",
      "isTruncated",
    ),
    calls: of("calls", "parent", "symbol", "isInlined"),
    symbols: of("symbols", "name", "module", "kind", "portable"),
    functions: of("functions", "name", "module", "isKernel", "isIdle", "isWhole"),
    instructions: of(
      "instructions",
      "function",
      "addressLow",
      "addressHigh",
      "text",
      "file",
      "line",
    ),
    sourceLines: of("sourceLines", "file", "line", "text"),
    spans: of(
      "spans",
      "end",
      "length",
      "thread",
      "cpu",
      "activity",
      "isPreempted",
      "wait",
      "node",
      "wakerTid",
    ),
    waits: of("waits", "thread", "reason", "waker", "wakerKind", "function", "call", "callers"),
    events: of("events", "time", "type", "thread", "cpu", "node", "duration"),
    eventTypes: of("eventTypes", "provider", "name", "level", "opcode"),
    eventFields: of("eventFields", "type", "name", "kind"),
    handlers: of("handlers", "name", "module", "isHard", "irq"),
    interrupts: of("interrupts", "time", "length", "cpu", "handler", "isUnhandled"),
    activity: of("activity", "end", "length", "cpu", "user", "kernel", "idle", "irq", "softirq"),
    counters: of("counters", "path"),
    counterValues: of(
      "counterValues",
      "time",
      "span",
      "counter",
      "valueLow",
      "valueHigh",
      "weight",
    ),
    probes: of("probes", "name", "module"),
    probeReadings: of(
      "probeReadings",
      "time",
      "probe",
      "description",
      "tid",
      "cpu",
      "count",
      "total",
      "ownCost",
      "minimum",
      "maximum",
    ),
    probeBuckets: of("probeBuckets", "reading", "bucket", "count"),
    pmcSources: of("pmcSources", "name", "unit"),
    pmcIntervals: of("pmcIntervals", "end", "length", "cpu", "thread", "handler", "isInexact"),
    pmcGaps: of("pmcGaps", "end", "length", "cpu"),
    ratios: of(
      "ratios",
      "name",
      "description",
      "isOfSamples",
      "numerator",
      "denominator",
      "scale",
      "isPercent",
    ),
  };
}

function incidentOf(row: Row): Incident {
  const start = (numberIn(row, "time_ms") ?? 0) * 1e6;
  const end = start + (numberIn(row, "span_ms") ?? 0) * 1e6;
  return { start, end, isLoss: !/^(note|CPU)/.test(textIn(row, "incident")), row };
}

function tasksOf({ threads }: ReturnType<typeof tablesOf>): { all: Task[]; ofThread: Uint32Array } {
  const numbers = new Map<number, number>();
  const all: Task[] = [];
  const starts: number[] = [];
  const ofThread = new Uint32Array(threads.rows);
  for (let thread = 0; thread < threads.rows; thread++) {
    const tid = threads.tid[thread];
    const number = numbers.get(tid) ?? all.length;
    numbers.set(tid, number);
    ofThread[thread] = number;
    // It goes by the last program that it ran.
    if (threads.start[thread] < (starts[number] ?? 0)) continue;
    starts[number] = threads.start[thread];
    const [name, process] = [text(threads.name[thread]), text(threads.process[thread])];
    all[number] = { tid, pid: threads.pid[thread], name, process };
  }
  return { all, ofThread };
}

function openTrace(index: number) {
  const described = descriptions();
  const tables = tablesOf(index);
  const accounts: () => Answer = lazy(() => answerAt(described.accounts[index]));
  const summary = (): Row => accounts().tables.summary?.[0] ?? {};
  return {
    ...tables,
    index,
    name: text(described.name[index]),
    from: described.from[index],
    to: described.to[index],
    isNew: described.isNew[index] > 0,
    /** The flags that chose the part that the page holds, if any did. */
    filter: text(described.filter[index]),
    damagedParts: described.damagedParts[index],
    damagedEventBlocks: described.damagedEventBlocks[index],
    isWholeSystem: described.isWholeSystem[index] > 0,
    hasKernelSamples: described.hasKernelSamples[index] > 0,
    hasWakeups: described.hasWakeups[index] > 0,
    mainSource: described.mainSource[index],
    ticksPerSecond: described.ticksPerSecond[index],
    accounts,
    summary,
    incidents: lazy(() => (accounts().tables.incidents ?? []).map(incidentOf)),
    tasks: lazy(() => tasksOf(tables)),
  };
}

export type Trace = ReturnType<typeof openTrace>;

export const traces = lazy(() =>
  Array.from({ length: descriptions().rows }, (_, index) => openTrace(index)),
);

export function threadLabel({ threads }: Trace, thread: number): string {
  return thread ? `${text(threads.name[thread])} ${threads.tid[thread]}` : "";
}

/** An estimate has a ~ in front, as on the command line. */
export function sourceLabel({ sources }: Trace, source: number): string {
  return `${sources.isEstimate[source] ? "~" : ""}${text(sources.name[source])}`;
}
