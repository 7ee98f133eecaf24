// One trace of the page: what it holds, and the way to ask the engine about it.
import { type Answer, numberIn, type Row, textIn } from "../engine/answer";
import { ask, type Option } from "../engine/engine";
import { lazy } from "./lazy";
import { stored } from "./page";

export interface Incident {
  start: number;
  end: number;
  isLoss: boolean;
  row: Row;
}

/** A thread has one entry for each program that it ran. The index is the engine's number for it. */
export interface Thread {
  thread: string;
  tid: number;
  process: string;
  pid: number;
  start_ns: number;
  /** The total value of the thread's samples from the main source. */
  value: number;
}

export interface Source {
  name: string;
  is_timer: boolean;
  is_estimate: boolean;
  is_counted: boolean;
}

/** From `from_ns` on, a log's own clock showed `zero_ms` since 1970, plus the time in the trace. */
export type Clock = { from_ns: number; zero_ms: number }[];

export type CodeKind = "user" | "kernel" | "idle";

type Content =
  "samples" | "stacks" | "events" | "switches" | "wakeups" | "lock_waits" | "interrupts" | "probes";
type Description = Record<`has_${Content | "pmc_handlers" | "cpu_account"}`, boolean> & {
  from_ns: number;
  to_ns: number;
  main_source: string | null;
  counters: number;
  pmc_sources: number;
  ticks_per_second: number;
  is_whole_system: boolean;
  samples_kernel: boolean;
  lacks_arguments: boolean;
};

function incidentOf(row: Row): Incident {
  const start = (numberIn(row, "time_ms") ?? 0) * 1e6;
  const end = start + (numberIn(row, "span_ms") ?? 0) * 1e6;
  return { start, end, isLoss: !/^(note|CPU)/.test(textIn(row, "incident")), row };
}

export class Trace {
  readonly name: string;
  /** The flags that chose the part that the page holds, if any did. */
  readonly filter: string;
  /** Whether those flags were given to `view`, so that the file holds more than the page. */
  readonly isExtracted: boolean;
  readonly isNew: boolean;
  readonly isDamaged: boolean;

  constructor(readonly index: number) {
    const origin = this.accounts.tables.origin?.[0] ?? {};
    this.name = textIn(origin, "name");
    this.filter = textIn(origin, "filter");
    this.isExtracted = origin.is_extracted === true;
    this.isNew = origin.is_new === true;
    this.isDamaged = origin.is_damaged === true;
  }

  ask(question: string, options: Option[] = []): Answer {
    return ask(question, [["trace", this.index], ...options]);
  }

  /** The engine loads the trace when this is first asked for. */
  private readonly described = lazy(() => this.ask("trace"));
  readonly facts = lazy(() => this.described().record<Description>("trace") as Description);
  readonly sources = lazy(() => this.described().rows<Source>("sources"));
  readonly threads = lazy(() => this.described().rows<Thread>("threads"));
  readonly clock = lazy((): Clock => this.described().rows("clock"));
  readonly incidents = lazy(() => (this.accounts.tables.incidents ?? []).map(incidentOf));
  private readonly codeKinds = lazy(() => {
    const modules = this.described().rows<{ module: string; kind: CodeKind }>("modules");
    return new Map(modules.map(({ module, kind }) => [module, kind]));
  });

  /** The command line's summary and warnings for the whole trace. */
  get accounts() {
    return stored.traces[this.index].accounts();
  }

  get summary(): Row {
    return this.accounts.tables.summary?.[0] ?? {};
  }

  get from(): number {
    return this.facts().from_ns;
  }

  get to(): number {
    return this.facts().to_ns;
  }

  has(content: Content): boolean {
    return this.facts()[`has_${content}`];
  }

  kindOf(module: string | null): CodeKind {
    return this.codeKinds().get(module ?? "") ?? "idle";
  }

  threadLabel(id: number): string {
    return id ? threadLabel(this.threads()[id]) : "";
  }
}

export const traces = lazy(() => stored.traces.map((_, index) => new Trace(index)));

export function threadLabel({ thread, tid }: Pick<Thread, "thread" | "tid">): string {
  return `${thread} ${tid}`;
}

/** An estimate has a ~ in front, as on the command line. */
export function sourceLabel({ name, is_estimate }: Source): string {
  return `${is_estimate ? "~" : ""}${name}`;
}

/** "ns" for time. */
export function unitOf(source: Source | undefined): string {
  return !source || source.is_timer ? "ns" : sourceLabel(source);
}
