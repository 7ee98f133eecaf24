// A critical path, which the options of `kerntide why` choose, and the engine walks.
import { Refusal } from "../engine/answer";
import type { Option } from "../engine/engine";
import { inSeconds } from "../selection";
import { eventAt, rangeOfEvent, type Span, type TraceEvent } from "./items";
import { lazy } from "./lazy";
import type { Trace } from "./trace";

/** What a thread did on a path, in the columns of `why` and `locks`. */
export interface Doing {
  /** Null for several threads of one name. */
  tid: number | null;
  thread: string;
  state: Span["activity"];
  function: string | null;
  reason: string | null;
  lock: string | null;
}

/** A time span of one thread, which is given by the engine's number. */
export interface ThreadTime {
  thread: number;
  start_ns: number;
  end_ns: number;
}

export class CriticalPath {
  constructor(
    readonly trace: Trace,
    readonly options: Option[],
  ) {}

  /** The sentences and the tables, or why the options choose no span. */
  readonly report = lazy(() => this.attempt("why"));

  /** The threads on the path, starting with the one that it ends on. A sum of paths has none. */
  readonly threads = lazy(() => {
    const answer = this.attempt("path-threads");
    return answer instanceof Refusal ? [] : [...answer.numbers("threads", "thread")];
  });

  readonly span = lazy(() => {
    const answer = this.attempt("subject");
    return answer instanceof Refusal ? undefined : answer.record<ThreadTime>("subject");
  });

  ask(question: string, more: Option[] = []) {
    return this.trace.ask(question, [...this.options, ...more]);
  }

  private attempt(question: string) {
    try {
      return this.ask(question);
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }
}

function hasPath(trace: Trace, event: TraceEvent): boolean {
  return !!event.duration_ns && trace.threads()[event.thread].tid > 0;
}

/**
 * An id can be reused, and calls can nest, so each way to name the event is tried. Its thread and
 * times always work, though the sentences then lack the event's name.
 */
export function pathOfEvent(trace: Trace, item: number): CriticalPath | undefined {
  const { event, fields = [] } = eventAt(trace, item) ?? {};
  if (!event || !hasPath(trace, event)) return undefined;
  const [from, to] = rangeOfEvent(event);
  const between = (start: number, end: number): Option[] => [
    ["tid", trace.threads()[event.thread].tid],
    ["from", inSeconds(start)],
    ["to", inSeconds(end)],
  ];
  const name = /^[\w.]+$/.test(event.event) ? event.event : `"${event.provider}:${event.event}"`;
  const ways: Option[][] = [[["slowest", name], ...between(event.time_ns, event.time_ns + 1)]];
  if (event.opcode && fields.length) ways.unshift([["id", fields[0].value]]);
  const isOwn = ({ span }: CriticalPath): boolean => {
    const { thread, start_ns, end_ns } = span() ?? {};
    return thread === event.thread && (event.is_unstopped ? start_ns : end_ns) === event.time_ns;
  };
  return (
    ways.map((options) => new CriticalPath(trace, options)).find(isOwn) ??
    new CriticalPath(trace, between(from, to))
  );
}
