// What the timeline says of the event, the stretch of a thread's life or the run under the pointer.
import { eventAt, type Field, runAt, type Span, spanAt, type TraceEvent } from "../data/items";
import type { Trace } from "../data/trace";
import { picking, taskOf } from "../picks";
import type { Changes } from "../state";
import { count, duration } from "../ui/format";
import { fitted } from "../ui/names";
import { moment } from "../ui/time";
import type { Tip } from "../ui/tooltip";
import type { Hit } from "./track";

const FIELDS_SHOWN = 10;
const NAME_WIDTH = 300;

/** The engine's table `hit`. */
export interface Found {
  kind: "event" | "span" | "run";
  item: number;
  start_ns: number;
  end_ns: number;
  thread: number | null;
  nearby: number;
}

export function pickingThread(trace: Trace, id: number): Changes {
  const task = taskOf("tids", trace.threads()[id]);
  return picking(trace, "tids", task.id ? [task] : []);
}

export function durationOfEvent({ duration_ns, is_unstopped }: TraceEvent): string {
  return duration_ns === null ? "" : `${is_unstopped ? "≥ " : ""}${duration(duration_ns)}`;
}

export function describeEvent(trace: Trace, event: TraceEvent, fields: Field[]): Tip {
  const start = event.time_ns - (event.is_unstopped ? 0 : (event.duration_ns ?? 0));
  return {
    title: event.style === "marks" ? fields[0]?.value : `${event.provider}:${event.event}`,
    facts: [
      [event.duration_ns === null ? "Time" : "Start", moment(trace.clock(), start, 1)],
      ["Duration", durationOfEvent(event) + (event.is_unstopped ? ", and never stopped" : "")],
      ["Thread", trace.threadLabel(event.thread)],
      ...fields.slice(0, FIELDS_SHOWN).map(({ field, value }): [string, string] => [field, value]),
    ],
  };
}

export function wakerOf({ waker, waker_tid, waker_kind }: Span): string {
  return waker ? `${waker} ${waker_tid ?? `(${waker_kind})`}` : "";
}

export function describeSpan(trace: Trace, span: Span): Tip {
  const ready = span.preempted ? "Ready to run, after being preempted" : "Ready to run";
  return {
    title: { running: "Running", ready, blocked: "Blocked" }[span.activity],
    facts: [
      ["Thread", trace.threadLabel(span.thread)],
      ["Time", moment(trace.clock(), span.start_ns)],
      ["For", duration(span.end_ns - span.start_ns)],
      ["CPU", span.activity === "running" && span.cpu !== null && String(span.cpu)],
      ["Reason", span.reason],
      [
        "In",
        [span.call, span.function]
          .flatMap((name) => (name ? fitted(name, NAME_WIDTH) : []))
          .join(", from "),
      ],
      ["Woken by", wakerOf(span)],
    ],
  };
}

export function describeRun(trace: Trace, item: number): Tip | undefined {
  const run = runAt(trace, item);
  return (
    run && {
      title: run.name,
      facts: [
        ["Time", moment(trace.clock(), run.time_ns, 1)],
        ["Own time", duration(run.length_ns)],
        ["Module", run.module],
        ["Result", run.unhandled && "not its device's"],
      ],
    }
  );
}

/** Describes the item. A click selects its time and thread, and shows the most relevant stacks. */
export function hitOf(trace: Trace, found: Found): Hit | undefined {
  const { kind, item, start_ns: start, end_ns: end } = found;
  const range: Hit["range"] = end > start ? [start, end + 1] : undefined;
  const changes = { mark: `${kind}.${item}`, weight: "cpu", zoom: "" };
  if (kind === "run") {
    const tip = describeRun(trace, item);
    return tip && { ...tip, range, changes };
  }
  if (kind === "span") {
    const own = spanAt(trace, item)?.span;
    if (!own) return undefined;
    const span = { ...own, start_ns: start, end_ns: end, thread: found.thread ?? own.thread };
    const weight = span.activity === "blocked" ? "waiting" : "cpu";
    return {
      ...describeSpan(trace, span),
      range,
      changes: { ...changes, ...pickingThread(trace, span.thread), weight },
      wakerTid: span.waker_tid ?? undefined,
    };
  }
  const { event, fields = [] } = eventAt(trace, item) ?? {};
  if (!event) return undefined;
  const { title, facts } = describeEvent(trace, event, fields);
  return {
    title,
    facts: [...facts, ["Nearby", found.nearby > 0 && `${count(found.nearby)} more`]],
    range,
    changes: range ? { ...changes, ...pickingThread(trace, event.thread) } : changes,
  };
}
