// One counter as a graph with both its axes, and its maximum marked.
import type { Selection } from "../selection";
import { type Pen, penFor } from "../ui/canvas";
import { h } from "../ui/dom";
import { compact, figure } from "../ui/format";
import { colour } from "../ui/theme";
import { hideTip, showTip } from "../ui/tooltip";
import { Level } from "./levels";
import type { EngineTrack } from "./plots";
import { drawAxis, drawRange, type Range, selectByDragging, ticksOf } from "./range";
import { Scale } from "./track";

const [LEFT, RIGHT, TOP, AXIS_HEIGHT] = [60, 12, 14, 20];
const LINE_SPACING = 44;

export interface Peak {
  time: number;
  value: number;
}

/** Round values that cover the range, about `count` steps in all. */
function gridValues([bottom, top]: [number, number], count: number): number[] {
  const least = (top - bottom) / Math.max(1, count);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const [first, last] = [Math.floor(bottom / step), Math.ceil(top / step)];
  return Array.from({ length: last - first + 1 || 0 }, (_, index) => (first + index) * step);
}

/** The graph shows the selected range, and a drag on it selects a part of that range. */
export class CounterGraph {
  private readonly canvas = h("canvas");
  readonly element = h("div", { class: "counter-graph", role: "img" }, this.canvas);
  private shown: { selection: Selection; track: EngineTrack; peak: Peak | undefined } | undefined;
  private dragged: Range | undefined;

  constructor() {
    const xOf = (event: MouseEvent): number =>
      event.clientX - this.canvas.getBoundingClientRect().left - LEFT;
    selectByDragging(this.element, {
      scale: () => this.scale,
      selected: () => undefined,
      xOf,
      preview: (range) => {
        this.dragged = range;
        this.draw();
      },
      click: () => {},
    });
    this.element.addEventListener("pointerleave", hideTip);
    this.element.addEventListener("pointermove", (event) => {
      const [x, { scale }] = [xOf(event), this];
      const value = this.shown && new Level(this.shown.track.plot(scale)).valueAt(x, figure);
      if (value)
        showTip({ title: value, facts: [["Time", scale.moment(x)]] }, event.clientX, event.clientY);
      else hideTip();
    });
  }

  show(selection: Selection, track: EngineTrack, peak: Peak | undefined): void {
    this.shown = { selection, track, peak };
    this.element.setAttribute("aria-label", `A graph of ${track.row.title}`);
    this.draw();
  }

  private get scale(): Scale {
    const { from = 0, to = 1, trace } = this.shown?.selection ?? {};
    return new Scale(
      from,
      to,
      Math.max(1, this.element.clientWidth - LEFT - RIGHT),
      trace?.clock() ?? [],
    );
  }

  private draw(): void {
    if (!this.shown) return;
    const { scale } = this;
    const height = this.element.clientHeight - AXIS_HEIGHT;
    const pen = penFor(this.canvas, this.element.clientWidth, this.element.clientHeight);
    const level = new Level(this.shown.track.plot(scale));
    const grid = gridValues(level.axis, Math.floor(height / LINE_SPACING));
    const [bottom, top] = [grid[0], grid[grid.length - 1]];
    const y = (value: number): number =>
      height - 4 - ((height - 4 - TOP) * (value - bottom)) / (top - bottom);
    pen.translate(LEFT, 0);
    for (const value of grid) {
      const label = compact(Number(value.toPrecision(12)));
      pen.fillStyle = colour(value ? "grid" : "line");
      pen.fillRect(0, Math.round(y(value)), scale.width, 1);
      pen.fillStyle = colour("muted");
      pen.fillText(label, -6 - pen.measureText(label).width, y(value));
    }
    pen.fillStyle = colour("grid");
    for (const { time } of ticksOf(scale))
      pen.fillRect(Math.round(scale.x(time)), TOP, 1, height - TOP);
    level.draw(pen, "counter", y);
    this.drawPeak(pen, scale, y);
    drawRange(pen, scale, this.dragged, 0, height);
    drawAxis(pen, scale, this.dragged, height, AXIS_HEIGHT);
  }

  private drawPeak(pen: Pen, scale: Scale, y: (value: number) => number): void {
    const { peak } = this.shown ?? {};
    if (!peak) return;
    pen.strokeStyle = colour("match");
    pen.lineWidth = 2;
    pen.beginPath();
    pen.arc(scale.x(peak.time), y(peak.value), 4, 0, 2 * Math.PI);
    pen.stroke();
  }
}
