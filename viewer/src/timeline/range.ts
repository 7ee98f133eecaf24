// The time axis, and choosing a range on it. The strip and the timeline share these.
import type { Selection } from "../selection";
import { state } from "../state";
import type { Pen } from "../ui/canvas";
import { duration } from "../ui/format";
import { colour } from "../ui/theme";
import { type Tick, ticksBetween } from "../ui/time";
import type { Scale } from "./track";

export type Range = [from: number, to: number];

const TICK_SPACING = 110;
const MIN_DRAG = 3;
const GRIP = 4;

export function ticksOf({ clock, from, to, pixel }: Scale): Tick[] {
  return ticksBetween(clock, from, to, TICK_SPACING * pixel);
}

/** Where the length of a range is written on the axis. */
function badgeOf(pen: Pen, scale: Scale, range: Range | undefined) {
  if (!range || range[1] < scale.from || range[0] > scale.to) return undefined;
  const label = duration(range[1] - range[0]);
  const width = pen.measureText(label).width + 10;
  const middle = (Math.max(0, scale.x(range[0])) + Math.min(scale.width, scale.x(range[1]))) / 2;
  return { label, width, left: Math.max(0, Math.min(scale.width - width, middle - width / 2)) };
}

/**
 * Draws the axis, and a badge with the length of `range`. A tick label that the badge would partly
 * hide could be misread, so it is left out.
 */
export function drawAxis(
  pen: Pen,
  scale: Scale,
  range: Range | undefined,
  top: number,
  height: number,
): void {
  const badge = badgeOf(pen, scale, range);
  const middle = top + height / 2 + 0.5;
  for (const { time, label } of ticksOf(scale)) {
    const x = Math.round(scale.x(time));
    pen.fillStyle = colour("line");
    pen.fillRect(x, top, 1, height);
    pen.fillStyle = colour("muted");
    const right = x + 4 + pen.measureText(label).width;
    const isCovered = badge && x < badge.left + badge.width && right > badge.left;
    if (right < scale.width && !isCovered) pen.fillText(label, x + 4, middle);
  }
  if (!badge) return;
  pen.fillStyle = colour("accent");
  pen.fillRect(badge.left, middle - 8.5, badge.width, 16);
  pen.fillStyle = colour("on-accent");
  pen.fillText(badge.label, badge.left + 5, middle);
}

export function selectedRange({ hasRange, from, to }: Selection): Range | undefined {
  return hasRange ? [from, to] : undefined;
}

/** Dims everything outside the range. */
export function drawRange(
  pen: Pen,
  scale: Scale,
  range: Range | undefined,
  top: number,
  height: number,
): void {
  if (!range) return;
  const [left, right] = range.map((time) => Math.max(-2, Math.min(scale.width + 2, scale.x(time))));
  pen.fillStyle = colour("veil");
  pen.fillRect(0, top, Math.max(0, left), height);
  pen.fillRect(right, top, scale.width - right, height);
  pen.fillStyle = colour("accent");
  for (const x of [left, right]) pen.fillRect(Math.round(x) - 0.75, top, 1.5, height);
}

export function select([from, to]: Range): { from: number; to: number } {
  return { from: Math.round(from), to: Math.max(Math.round(from) + 1, Math.round(to)) };
}

export interface RangeSurface {
  scale(): Scale;
  selected(): Range | undefined;
  /** The pointer's x on the scale. Presses to the left of the scale are ignored. */
  xOf(event: PointerEvent): number;
  /** Called with the range during a drag, and with undefined at its end. */
  preview(range: Range | undefined): void;
  click(event: PointerEvent): void;
}

/** A drag selects a range, and one that starts on an edge of the selection moves that edge. */
export function selectByDragging(element: HTMLElement, surface: RangeSurface): void {
  let drag: { startX: number; anchor: number; range?: Range } | undefined;
  const oppositeEdge = (x: number): number | undefined => {
    const edges = surface.selected() ?? [];
    const index = edges.findIndex((time) => Math.abs(surface.scale().x(time) - x) <= GRIP);
    return index < 0 ? undefined : edges[1 - index];
  };
  element.addEventListener("pointerdown", (event) => {
    const x = surface.xOf(event);
    if (event.button || event.shiftKey || x < 0 || x > surface.scale().width) return;
    drag = { startX: x, anchor: oppositeEdge(x) ?? surface.scale().time(x) };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    const [x, scale] = [surface.xOf(event), surface.scale()];
    element.classList.toggle("on-edge", oppositeEdge(x) !== undefined);
    if (!drag || (!drag.range && Math.abs(x - drag.startX) < MIN_DRAG)) return;
    const time = scale.time(Math.max(0, Math.min(scale.width, x)));
    drag.range = [Math.min(time, drag.anchor), Math.max(time, drag.anchor)];
    surface.preview(drag.range);
  });
  for (const ending of ["pointerup", "pointercancel"] as const) {
    element.addEventListener(ending, (event) => {
      const ended = drag;
      drag = undefined;
      if (!ended) return;
      surface.preview(undefined);
      if (ending === "pointercancel") return;
      if (ended.range) state.set(select(ended.range));
      else surface.click(event);
    });
  }
}
