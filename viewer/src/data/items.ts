// Single events, stretches of a thread's life, and runs of interrupt handlers.
import type { Trace } from "./trace";

export interface Frame {
  function: string;
  module: string | null;
  inlined: boolean;
}

export interface TraceEvent {
  item: number;
  time_ns: number;
  cpu: number | null;
  thread: number;
  provider: string;
  event: string;
  opcode: string | null;
  level: string | null;
  /** The duration ends at `time_ns`. For an unstopped start, it runs to the end of the trace. */
  duration_ns: number | null;
  is_unstopped: boolean;
  /** The style of the track that draws the event. */
  style: string | null;
  fields: string;
}

export interface Field {
  field: string;
  value: string;
  is_array: boolean;
}

export interface Span {
  activity: "running" | "ready" | "blocked";
  start_ns: number;
  end_ns: number;
  thread: number;
  cpu: number | null;
  preempted: boolean;
  reason: string | null;
  function: string | null;
  call: string | null;
  waker: string | null;
  waker_kind: string | null;
  waker_tid: number | null;
  /** Null unless the trace has the waker's thread. */
  waker_thread: number | null;
}

export interface Run {
  item: number;
  time_ns: number;
  cpu: number;
  length_ns: number;
  kind: "irq" | "softirq";
  module: string;
  name: string;
  unhandled: boolean;
}

export function isItem(item: number | null): item is number {
  return item !== null && Number.isSafeInteger(item) && item >= 0;
}

export function eventAt(trace: Trace, item: number) {
  const answer = trace.ask("event", [["item", item]]);
  const event = answer.record<TraceEvent>("event");
  return (
    event && { event, fields: answer.rows<Field>("fields"), frames: answer.rows<Frame>("frames") }
  );
}

export function spanAt(trace: Trace, item: number) {
  const answer = trace.ask("span", [["item", item]]);
  const span = answer.record<Span>("span");
  return span && { span, frames: answer.rows<Frame>("frames") };
}

export function runAt(trace: Trace, item: number): Run | undefined {
  return trace.ask("run", [["item", item]]).record<Run>("run");
}

export function eventLabel({ event, opcode }: Pick<TraceEvent, "event" | "opcode">): string {
  return opcode ? `${event} (${opcode})` : event;
}

export function rangeOfEvent(event: TraceEvent): [from: number, to: number] {
  const { time_ns: time, is_unstopped } = event;
  const length = event.duration_ns ?? 0;
  return is_unstopped ? [time, time + length] : [time - length, time];
}
