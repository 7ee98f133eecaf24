// The event, wait or run that a link or a click has marked on the timeline.
import {
  eventAt,
  type Frame,
  isItem,
  rangeOfEvent,
  runAt,
  spanAt,
  type TraceEvent,
} from "../data/items";
import type { Trace } from "../data/trace";
import type { Changes } from "../state";
import { type Child, link } from "../ui/dom";
import type { Tip } from "../ui/tooltip";
import { describeEvent, describeRun, describeSpan, pickingThread, wakerOf } from "./hits";
import { type Range, select } from "./range";
import type { Section, Track } from "./track";

const MIN_MARGIN_NS = 50_000;

/** A waker mark is identified by the wait that the waker ended. */
export type MarkKind = "event" | "span" | "waker" | "run";

export interface Mark extends Tip {
  range: Range;
  /** Set for an event. */
  item?: number;
  thread?: number;
  cpu?: number;
  /** The style of the mark's track, if it has a track of its own. */
  style?: string | null;
  frames: Frame[];
  isWait?: boolean;
  /** Links to related views. */
  links: Child[];
}

/** Goes to the timeline, with the item marked and centred. */
export function marking(kind: MarkKind, item: number, [from, to]: Range): Changes {
  const margin = Math.max(to - from, kind === "run" ? 1 : MIN_MARGIN_NS) * (kind === "run" ? 4 : 1);
  const [left, right] = [from - margin, to + margin].map(Math.round);
  return { view: "timeline", search: "", mark: `${kind}.${item}`, left, right };
}

/** Goes to an event's bar with its time and thread selected, which shows its critical path. */
export function showingPath(trace: Trace, event: TraceEvent): Changes {
  const [from, to] = rangeOfEvent(event);
  const margin = (to - from) / 20;
  return {
    ...marking("event", event.item, [from, to]),
    ...select([from, to + 1]),
    ...pickingThread(trace, event.thread),
    left: Math.round(from - margin),
    right: Math.round(to + margin),
    why: "",
  };
}

/** A link to what the thread that ended a wait was doing meanwhile. */
export function wakerLink(trace: Trace, item: number): Child {
  const { span } = spanAt(trace, item) ?? {};
  if (!span?.waker_thread) return undefined;
  const range: Range = [span.start_ns, span.end_ns + 1];
  return link(`Go to its waker, ${wakerOf(span)}`, {
    ...marking("waker", item, range),
    ...select(range),
    ...pickingThread(trace, span.waker_thread),
    weight: "cpu",
    zoom: "",
  });
}

function eventMark(trace: Trace, item: number): Mark | undefined {
  const found = eventAt(trace, item);
  if (!found) return undefined;
  const { event, fields, frames } = found;
  const links = [
    link("Among the events", {
      view: "events",
      event: item,
      row: "",
      sort: "",
      search: "",
      where: "",
      by: "",
    }),
  ];
  const { thread, style } = event;
  return {
    ...describeEvent(trace, event, fields),
    range: rangeOfEvent(event),
    item,
    thread,
    style,
    frames,
    links,
  };
}

function spanMark(trace: Trace, item: number, isOfWaker: boolean): Mark | undefined {
  const { span, frames = [] } = spanAt(trace, item) ?? {};
  if (!span) return undefined;
  const range: Range = [span.start_ns, span.end_ns];
  const tip = describeSpan(trace, span);
  if (!isOfWaker)
    return {
      ...tip,
      range,
      thread: span.thread,
      frames,
      isWait: span.activity === "blocked",
      links: [wakerLink(trace, item)],
    };
  const back = {
    mark: `span.${item}`,
    ...pickingThread(trace, span.thread),
    weight: "waiting",
    zoom: "",
  };
  return {
    title: `${wakerOf(span)} ended this wait`,
    facts: tip.facts.slice(0, -1),
    range: [span.end_ns, span.end_ns],
    thread: span.waker_thread ?? span.thread,
    frames: [],
    links: [link("Back to the wait", back)],
  };
}

function runMark(trace: Trace, item: number): Mark | undefined {
  const [run, tip] = [runAt(trace, item), describeRun(trace, item)];
  if (!run || !tip) return undefined;
  const style = run.kind === "irq" ? "interrupts" : "softirqs";
  const range: Range = [run.time_ns, run.time_ns + run.length_ns];
  return { ...tip, range, cpu: run.cpu, style, frames: [], links: [] };
}

/** `name` is KIND.ITEM, as in the state. */
export function markOf(trace: Trace, name: string): Mark | undefined {
  const [kind, number] = name.split(".");
  const item = Number(number);
  if (!isItem(item)) return undefined;
  if (kind === "event") return eventMark(trace, item);
  if (kind === "run") return runMark(trace, item);
  return /^(span|waker)$/.test(kind) ? spanMark(trace, item, kind === "waker") : undefined;
}

/** The track that draws the mark, or else its thread's first track. */
export function trackOfMark(sections: Section[], mark: Mark | undefined): Track | undefined {
  if (!mark) return undefined;
  const tracks = sections.flatMap((section) => section.tracks);
  const own = tracks.filter(({ thread, cpu }) =>
    mark.cpu === undefined ? thread === mark.thread : cpu === mark.cpu,
  );
  const isShared = mark.style === "marks" || mark.style === "disk";
  const drawing = (isShared ? tracks : own).find(({ style }) => style === mark.style);
  return (mark.style === "disk" ? own[0] : undefined) ?? drawing ?? own[0];
}
