// The tracks, under an axis: drawing them, and what the pointer and the keys do there.
import { latest } from "../data/lazy";
import type { CriticalPath } from "../data/path";
import type { Trace } from "../data/trace";
import type { Selection } from "../selection";
import { state } from "../state";
import { type Pen, penFor, TallCanvas } from "../ui/canvas";
import { nothingFound } from "../ui/controls";
import { fill, h, onKeys } from "../ui/dom";
import { colour } from "../ui/theme";
import { hideTip, showTip } from "../ui/tooltip";
import { labelFor } from "./labels";
import type { Mark } from "./marks";
import { PATH_SECTION, PathOverlay } from "./path";
import {
  drawAxis,
  drawRange,
  type Range,
  select,
  selectByDragging,
  selectedRange,
  ticksOf,
} from "./range";
import type { Placed } from "./sections";
import { type Hit, Scale, type Track } from "./track";
import { pan, showWindow, windowOf, zoom } from "./window";

// As --label-width in the style.
const LABEL_WIDTH = 200;
const AXIS_HEIGHT = 20;
const KEY_ZOOM = 1.5;
const KEY_PAN = 0.2;
const WHEEL_ZOOM = 0.004;
// The opacity of a thread's track outside its part in a critical path.
const OFF_PATH_ALPHA = 0.42;

/** A mark's track, the track of its thread or CPU, and the part that is framed. */
interface Marked {
  mark: Mark;
  placed: Placed;
  owner: Placed;
  top: number;
  height: number;
}

function placeMark(all: Placed[], mark?: Mark, track?: Track): Marked | undefined {
  let index = all.findIndex((each) => each.track === track);
  if (!mark || !track || index < 0) return undefined;
  const placed = all[index];
  while (all[index].track?.isDetail) index--;
  const row = mark.item === undefined ? undefined : track.plot.rowOf?.(mark.item, mark.range[1]);
  const [offset, height] = row ?? [0, placed.height];
  return { mark, placed, owner: all[index], top: placed.top + offset, height };
}

function heightOfPathSection(all: Placed[]): number {
  return all.find(({ section }) => section.id !== PATH_SECTION)?.top ?? 0;
}

export class Timeline {
  private readonly axis = h("canvas", "axis");
  private readonly labels = h("div");
  private readonly notice = h("p", "table-notice");
  private readonly tall = new TallCanvas(
    "Timeline. W and S zoom, A and D pan, and R selects what is in sight.",
    () => this.redraw(),
  );
  readonly element = h("div", "timeline", this.axis, this.notice, this.tall.element);
  private selection: Selection | undefined;
  private placed: Placed[] = [];
  private labelled: unknown[] = [];
  private marked: Marked | undefined;
  private readonly markedIn = latest(placeMark);
  private overlay: PathOverlay | undefined;
  private readonly overlayOf = latest((path: CriticalPath | undefined, placed: Placed[]) =>
    path?.threads().length ? new PathOverlay(path, placed) : undefined,
  );
  private dragged: Range | undefined;
  private hovered: { hit: Hit; placed: Placed } | undefined;
  /** Where the pointer last was, as a share of the width. */
  private pointer = 0.5;

  constructor(private readonly trace: Trace) {
    const { element, sheet } = this.tall;
    sheet.append(this.labels);
    selectByDragging(element, {
      scale: () => this.scale,
      selected: () => this.selection && selectedRange(this.selection),
      xOf: (event) => ((event.target as Element).closest("button") ? -1 : this.xOf(event)),
      preview: (range) => {
        this.dragged = range;
        hideTip();
        this.draw();
      },
      click: (event) => this.click(event),
    });
    element.addEventListener("pointermove", (event) => this.hover(event));
    element.addEventListener("pointerleave", (event) => this.hover(event));
    element.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** Lets the timeline's keys work wherever in `element` the focus is. */
  takeKeysIn(element: HTMLElement): void {
    const { trace } = this;
    const [left, right] = [() => pan(trace, -KEY_PAN), () => pan(trace, KEY_PAN)];
    const [closer, farther] = [
      () => zoom(trace, 1 / KEY_ZOOM, this.pointer),
      () => zoom(trace, KEY_ZOOM, this.pointer),
    ];
    onKeys(element, {
      a: left,
      d: right,
      ArrowLeft: left,
      ArrowRight: right,
      w: closer,
      s: farther,
      "+": closer,
      "=": closer,
      "-": farther,
      f: () => this.fit(),
      r: () => state.set(select(windowOf(trace))),
    });
  }

  /** Zooms to the selected range, or to everything. */
  fit(): void {
    const { from, to } = this.selection as Selection;
    showWindow(this.trace, [from - (to - from) / 20, to + (to - from) / 20]);
  }

  /** Scrolls to the mark's track if the mark is new. */
  show(
    selection: Selection,
    placed: Placed[],
    mark?: Mark,
    track?: Track,
    path?: CriticalPath,
  ): void {
    const isNewMark = mark !== this.marked?.mark;
    const [before, after] = [this.placed, placed].map(heightOfPathSection);
    const { top } = this.tall;
    this.overlay = this.overlayOf(path, placed);
    [this.selection, this.placed, this.hovered] = [selection, placed, undefined];
    this.marked = this.markedIn(placed, mark, track);
    fill(this.notice, !placed.length && nothingFound("tracks"));
    this.draw();
    // Keep the visible tracks in place when a path's section comes or goes above them.
    if (before !== after && top > before) this.tall.element.scrollTop = top + after - before;
    if (this.marked && isNewMark) this.reveal(this.marked);
    if (this.tall.top === top) this.drawLabels();
    else this.redraw();
  }

  /** Scrolls to a thread of the critical path, by default the thread that the path ends on. */
  revealOnPath(tid?: number): void {
    const placed = this.overlay?.placeOf(tid);
    if (placed) this.reveal({ owner: placed, top: placed.top, height: placed.height });
  }

  /** Scrolls to the part, and to its thread's name too if there is room for both. */
  private reveal({ owner, top, height }: Pick<Marked, "owner" | "top" | "height">): void {
    const room = this.tall.bottom - this.tall.top;
    const end = top + Math.min(height, room);
    const start = end - owner.top <= room ? owner.top : top;
    if (start < this.tall.top || end > this.tall.bottom)
      this.tall.element.scrollTop = start - (room - (end - start)) / 3;
  }

  private get scale(): Scale {
    return new Scale(
      ...windowOf(this.trace),
      Math.max(1, this.tall.width - LABEL_WIDTH),
      this.trace.clock(),
    );
  }

  private get inSight(): Placed[] {
    const { top, bottom } = this.tall;
    return this.placed.filter((placed) => placed.top < bottom && placed.top + placed.height > top);
  }

  private xOf(event: MouseEvent): number {
    return this.tall.pointOf(event)[0] - LABEL_WIDTH;
  }

  private redraw(): void {
    this.draw();
    this.drawLabels();
  }

  private drawLabels(): void {
    const { inSight } = this;
    const labelled = [inSight[0], inSight[inSight.length - 1], this.selection, this.marked?.placed];
    if (labelled.every((part, index) => part === this.labelled[index])) return;
    this.labelled = labelled;
    const focused = (document.activeElement as HTMLElement).closest<HTMLElement>("[data-place]");
    fill(
      this.labels,
      ...inSight.map((placed) =>
        labelFor(
          this.trace,
          placed,
          placed === this.marked?.placed || placed === this.marked?.owner,
        ),
      ),
    );
    if (!focused) return;
    // If the focused label's track has scrolled away, the keys must still reach the timeline.
    const label = this.labels.querySelector(`[data-place="${focused.dataset.place}"]`);
    (label?.closest("button") ?? label?.querySelector("button") ?? this.tall.element).focus({
      preventScroll: true,
    });
  }

  private draw(): void {
    if (!this.selection) return;
    const last = this.placed[this.placed.length - 1];
    const pen = this.tall.begin(last ? last.top + last.height + 8 : 0);
    const { scale } = this;
    const { top, bottom } = this.tall;
    const range = this.dragged ?? selectedRange(this.selection);
    pen.save();
    pen.translate(LABEL_WIDTH, 0);
    pen.clip(new Path2D(`M0 ${top}h${scale.width}V${bottom}H0z`));
    pen.fillStyle = colour("grid");
    for (const { time } of ticksOf(scale))
      pen.fillRect(Math.round(scale.x(time)), top, 1, bottom - top);
    for (const placed of this.inSight) this.drawTrack(pen, scale, placed);
    this.overlay?.draw(pen, scale, top, bottom);
    drawRange(pen, scale, range, top, bottom - top);
    this.drawMark(pen, scale);
    this.drawWaker(pen, scale);
    pen.restore();

    const axis = penFor(this.axis, scale.width, AXIS_HEIGHT);
    drawAxis(axis, scale, range, 0, AXIS_HEIGHT);
  }

  private drawTrack(pen: Pen, scale: Scale, { top, track }: Placed): void {
    if (!track) return;
    pen.fillStyle = colour("grid");
    if (!track.isDetail) pen.fillRect(0, top, scale.width, 1);
    pen.save();
    pen.translate(0, top);
    if (this.overlay?.covers(track)) pen.globalAlpha = OFF_PATH_ALPHA;
    track.plot.draw(pen, scale);
    pen.restore();
  }

  /** Draws a frame around the mark's time on its track. */
  private drawMark(pen: Pen, scale: Scale): void {
    if (!this.marked) return;
    const { top, height } = this.marked;
    const [left, right] = this.marked.mark.range.map((time) =>
      Math.max(-9, Math.min(scale.width + 9, scale.x(time))),
    );
    pen.strokeStyle = colour("match");
    pen.lineWidth = 2;
    pen.strokeRect(left - 3, top + 1.5, right - left + 6, height - 2);
  }

  /** An arrow from the thread that woke the one under the pointer. */
  private drawWaker(pen: Pen, scale: Scale): void {
    const { hit, placed } = this.hovered ?? {};
    const waker =
      hit?.wakerTid && this.placed.find(({ track }) => track?.task?.id === hit.wakerTid);
    if (!waker || !placed || !hit.range) return;
    const x = scale.x(hit.range[1]);
    const [from, to] = [waker, placed].map(({ top, height }) => top + height / 2);
    const back = from < to ? -8 : 8;
    pen.fillStyle = colour("text");
    pen.fillRect(x - 0.75, from, 1.5, to - from);
    pen.fill(
      new Path2D(`M${x} ${to}l-4 ${back}h8z M${x - 3} ${from}a3 3 0 1 0 6 0a3 3 0 1 0 -6 0`),
    );
  }

  private hitAt(event: MouseEvent): { hit: Hit; placed: Placed } | undefined {
    const [x, y] = [this.xOf(event), this.tall.pointOf(event)[1]];
    const placed = this.inSight.find(({ top, height }) => top <= y && y < top + height);
    if (!placed || x < 0 || x >= this.scale.width) return undefined;
    const own = placed.track?.plot.hit(x, y - placed.top, this.scale);
    const stretch = this.overlay?.tipAt(placed.track, x, this.scale);
    const hit = stretch ? { ...own, ...stretch } : own;
    return hit && { hit, placed };
  }

  private hover(event: PointerEvent): void {
    const { width } = this.scale;
    const isInside = event.type === "pointermove";
    this.pointer = isInside ? Math.max(0, Math.min(1, this.xOf(event) / width)) : 0.5;
    if (event.buttons === 4 || (event.buttons === 1 && event.shiftKey))
      pan(this.trace, -event.movementX / width);
    const hadArrow = this.hovered?.hit.wakerTid;
    this.hovered = isInside && !event.buttons ? this.hitAt(event) : undefined;
    if (this.hovered) showTip(this.hovered.hit, event.clientX, event.clientY);
    else hideTip();
    if (hadArrow || this.hovered?.hit.wakerTid) this.draw();
  }

  private click(event: MouseEvent): void {
    const { range, changes } = this.hitAt(event)?.hit ?? {};
    const times = range ? select(range) : changes ? {} : { from: "", to: "" };
    state.set({ mark: "", ...changes, ...times });
  }

  private wheel(event: WheelEvent): void {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    const { width } = this.scale;
    if (event.ctrlKey || event.metaKey) {
      zoom(
        this.trace,
        Math.exp(event.deltaY * unit * WHEEL_ZOOM),
        Math.max(0, this.xOf(event) / width),
      );
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      pan(this.trace, ((event.deltaX || event.deltaY) * unit) / width);
    } else return;
    event.preventDefault();
  }
}
