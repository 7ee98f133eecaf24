// The part of the trace that the timeline has in sight.
import type { Trace } from "../data/trace";
import { state } from "../state";
import type { Range } from "./range";

const MIN_LENGTH_NS = 200;

function fitted(trace: Trace, [from, to]: Range): Range {
  const length = Math.min(trace.to - trace.from, Math.max(MIN_LENGTH_NS, to - from));
  const left = Math.max(trace.from, Math.min(trace.to - length, from));
  return [left, left + length];
}

export function windowOf(trace: Trace): Range {
  return fitted(trace, [state.number("left") ?? trace.from, state.number("right") ?? trace.to]);
}

export function showWindow(trace: Trace, range: Range): void {
  const [left, right] = fitted(trace, range).map(Math.round);
  state.adjust(left <= trace.from && right >= trace.to ? { left: "", right: "" } : { left, right });
}

/** Pans by a share of the window's length. */
export function pan(trace: Trace, share: number): void {
  const [from, to] = windowOf(trace);
  showWindow(trace, [from + share * (to - from), to + share * (to - from)]);
}

/** The time that is at `share` of the width stays there. */
export function zoom(trace: Trace, factor: number, share: number): void {
  const [from, to] = windowOf(trace);
  const length = Math.max(MIN_LENGTH_NS, (to - from) * factor);
  const left = from + share * (to - from - length);
  showWindow(trace, [left, left + length]);
}
