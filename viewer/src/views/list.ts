import { type Trace, traces } from "../data/trace";
import { aspectsOfStacks } from "../flame/stacks";
import { type Aspect, EVERY_SOURCE } from "../selection";
import { codeView } from "./code";
import { compareView, hasComparison } from "./compare";
import { aspectsOfCounters, countersView } from "./counters";
import { eventsView } from "./events";
import { flameView } from "./flame";
import { INTERRUPT_ASPECTS, interruptsView } from "./interrupts";
import { LOCK_ASPECTS, locksView } from "./locks";
import { overview } from "./overview";
import { probesView } from "./probes";
import { processesView } from "./processes";
import { timelineView } from "./timeline";
import { treeView } from "./tree";
import type { ViewMaker } from "./view";
import { WAIT_ASPECTS, waitsView } from "./waits";

export interface Entry {
  /** The view's name in the URL. */
  name: string;
  title: string;
  /** The keyboard shortcut. */
  key: string;
  make: ViewMaker;
  hasData(trace: Trace): boolean;
  /** An optional view has no tab if it has no data. */
  isOptional?: boolean;
  /** What the search box finds there. */
  searches: string;
  /** The aspects of the selection that the view applies. */
  follows(trace: Trace): Aspect[];
}

const always = (): boolean => true;
const everything = (): Aspect[] => EVERY_SOURCE;

function hasSeveralProcesses(trace: Trace): boolean {
  const first = trace.threads().find(({ pid }) => pid);
  return trace.threads().some(({ pid }) => pid && pid !== first?.pid);
}

export const VIEWS: Entry[] = [
  {
    name: "overview",
    title: "Overview",
    key: "1",
    make: overview,
    follows: everything,
    hasData: always,
    searches: "the tables",
  },
  {
    name: "code",
    title: "Functions",
    key: "2",
    make: codeView,
    follows: everything,
    hasData: (trace) => trace.has("samples"),
    searches: "functions and code",
  },
  {
    name: "flame",
    title: "Flame graph",
    key: "3",
    make: flameView,
    follows: aspectsOfStacks,
    hasData: (trace) => trace.has("stacks"),
    searches: "functions and modules",
  },
  {
    name: "tree",
    title: "Call tree",
    key: "4",
    make: treeView,
    follows: aspectsOfStacks,
    hasData: (trace) => trace.has("stacks"),
    searches: "functions and modules",
  },
  {
    name: "timeline",
    title: "Timeline",
    key: "5",
    make: timelineView,
    follows: aspectsOfStacks,
    hasData: always,
    searches: "tracks",
  },
  {
    name: "events",
    title: "Events",
    key: "6",
    make: eventsView,
    follows: everything,
    hasData: (trace) => trace.has("events"),
    searches: "words, or bytes>4096",
  },
  {
    name: "waits",
    title: "Waits",
    key: "7",
    make: waitsView,
    follows: () => WAIT_ASPECTS,
    hasData: (trace) => trace.has("switches"),
    searches: "waits",
  },
  {
    name: "interrupts",
    title: "Interrupts",
    key: "8",
    make: interruptsView,
    follows: () => INTERRUPT_ASPECTS,
    hasData: (trace) => trace.has("interrupts"),
    searches: "handlers",
  },
  {
    name: "probes",
    title: "Probes",
    key: "9",
    make: probesView,
    follows: everything,
    hasData: (trace) => trace.has("probes"),
    searches: "probes",
  },
  {
    name: "counters",
    title: "Counters",
    key: "0",
    make: countersView,
    follows: aspectsOfCounters,
    hasData: (trace) => trace.facts().counters + trace.facts().pmc_sources > 0,
    searches: "counters",
  },
  {
    name: "locks",
    title: "Locks",
    key: "k",
    make: locksView,
    follows: () => LOCK_ASPECTS,
    hasData: (trace) => trace.has("lock_waits"),
    isOptional: true,
    searches: "locks",
  },
  {
    name: "processes",
    title: "Processes",
    key: "o",
    make: processesView,
    follows: () => ["range", "within", "tasks"],
    hasData: hasSeveralProcesses,
    isOptional: true,
    searches: "processes",
  },
  {
    name: "compare",
    title: "Compare",
    key: "c",
    make: compareView,
    follows: () => [],
    hasData: () => traces().length > 1,
    searches: "functions",
  },
];

/** The view to open first, by what the page was made from. */
export function firstView(): string {
  if (hasComparison()) return "compare";
  return traces()[0].clock().length ? "counters" : "overview";
}
