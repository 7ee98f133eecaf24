// The whole trace in one small graph, above every view, for selecting a range without leaving it.
import { latest } from "../data/lazy";
import type { Trace } from "../data/trace";
import type { Option } from "../engine/engine";
import type { Selection } from "../selection";
import { state } from "../state";
import { type Pen, penFor } from "../ui/canvas";
import { h, onKeys } from "../ui/dom";
import { colour } from "../ui/theme";
import { Level } from "./levels";
import { BIN_WIDTH, drawLoad } from "./loads";
import { drawLosses } from "./losses";
import { drawAxis, drawRange, type Range, select, selectByDragging, selectedRange } from "./range";
import { engineTracksOf } from "./sections";
import { Scale } from "./track";
import { windowOf } from "./window";

const GRAPH_HEIGHT = 40;
const AXIS_HEIGHT = 16;
const KEY_STEP = 0.02;

/** Graphs the data that best shows when the trace was busy, or else the first counter. */
function graphOf(trace: Trace, options: Option[], scale: Scale): (pen: Pen) => void {
  const answer = trace.ask("strip", [...options, ["count", Math.ceil(scale.width / BIN_WIDTH)]]);
  const [what] = answer.headlines;
  const counter = what
    ? undefined
    : engineTracksOf(trace)(undefined).find(({ row }) => row.plot === "level");
  if (counter) {
    const level = new Level(counter.plot(scale));
    return (pen) => level.drawWithin(pen, "counter", GRAPH_HEIGHT, 2);
  }
  const layers = ["kernel", "user", "unsampled"].map((name) => ({
    colour: what === "samples" ? name : what,
    weights: answer.numbers("bins", name),
  }));
  return (pen) => drawLoad(pen, layers, GRAPH_HEIGHT);
}

export class Strip {
  private readonly canvas = h("canvas");
  readonly element = h(
    "div",
    {
      class: "strip",
      tabindex: 0,
      role: "group",
      "aria-label": "Drag to select a range. The arrows move it, and with Shift resize it.",
    },
    this.canvas,
  );
  private selection: Selection | undefined;
  private readonly graphFor = latest((trace: Trace, options: string, _width: number) =>
    graphOf(trace, JSON.parse(options) as Option[], this.scale),
  );
  private dragged: Range | undefined;

  constructor() {
    selectByDragging(this.element, {
      scale: () => this.scale,
      selected: () => this.selection && selectedRange(this.selection),
      xOf: (event) => event.clientX - this.canvas.getBoundingClientRect().left,
      preview: (range) => {
        this.dragged = range;
        this.draw();
      },
      click: () => state.set({ from: "", to: "" }),
    });
    onKeys(this.element, {
      ArrowLeft: (event) => this.step(-1, event.shiftKey),
      ArrowRight: (event) => this.step(1, event.shiftKey),
    });
  }

  show(selection: Selection): void {
    this.selection = selection;
    this.draw();
  }

  private get scale(): Scale {
    const { trace } = this.selection as Selection;
    return new Scale(trace.from, trace.to, Math.max(1, this.element.clientWidth), trace.clock());
  }

  private step(direction: number, resizes: boolean): void {
    const { from, to, trace, hasRange } = this.selection as Selection;
    const step = KEY_STEP * (trace.to - trace.from);
    const shift = Math.max(trace.from - from, Math.min(trace.to - to, direction * step));
    if (!hasRange) state.adjust(select([from, from + 5 * step]));
    else if (resizes)
      state.adjust(
        select([from, Math.max(from + step, Math.min(trace.to, to + direction * step))]),
      );
    else state.adjust(select([from + shift, to + shift]));
  }

  private draw(): void {
    if (!this.selection) return;
    const { trace } = this.selection;
    const { scale } = this;
    const range = this.dragged ?? selectedRange(this.selection);
    const pen = penFor(this.canvas, scale.width, GRAPH_HEIGHT + AXIS_HEIGHT);
    const options = this.selection.options(["within", "tasks", "cpus", "mode", "source"]);
    this.graphFor(trace, JSON.stringify(options), scale.width)(pen);
    drawLosses(pen, scale, trace);
    drawRange(pen, scale, range, 0, GRAPH_HEIGHT);
    drawAxis(pen, scale, range, GRAPH_HEIGHT, AXIS_HEIGHT);
    if (state.get("view") !== "timeline" || !state.get("right")) return;
    const [left, right] = windowOf(trace).map((time) => scale.x(time));
    pen.strokeStyle = colour("text");
    pen.strokeRect(left + 0.5, 0.5, Math.max(1, right - left - 1), GRAPH_HEIGHT - 1);
  }
}
