// The panes beside a table that say more about its chosen row.
import type { Frame } from "../data/items";
import type { Trace } from "../data/trace";
import type { Answer } from "../engine/answer";
import { showingFunction } from "../flame/stacks";
import { state } from "../state";
import { swatch } from "../ui/controls";
import { button, type Child, fill, h } from "../ui/dom";
import { counted } from "../ui/format";
import { type Bar, drawHistogram } from "../ui/histogram";
import { fittedTogether } from "../ui/names";

const MAX_FRAMES = 256;
const FRAME_WIDTH = 270;

function frameList(items: HTMLElement[], total: number): HTMLElement {
  const more = total - items.length;
  return h(
    "ol",
    "frames",
    ...items,
    more > 0 && h("li", "muted", `and ${counted(more, "more frame")}`),
  );
}

/** Lists frames, innermost first. Each links to its function. */
export function stackList(trace: Trace, frames: Frame[]): Child {
  const shown = frames.slice(0, MAX_FRAMES);
  const fit = fittedTogether(
    shown.map((frame) => frame.function),
    FRAME_WIDTH,
  );
  const items = shown.map((frame) =>
    h(
      "li",
      { title: frame.function, "data-whole": frame.function },
      swatch(trace.kindOf(frame.module)),
      trace.has("samples") && frame.module
        ? button("frame-link", fit(frame.function), () => state.set(showingFunction(trace, frame)))
        : fit(frame.function),
      h("span", "muted", ` ${frame.module ?? ""}`),
    ),
  );
  return items.length > 0 && frameList(items, frames.length);
}

/** Like `stackList`, for a stack that is known only by its functions' names. */
export function stackOfNames(names: string[]): HTMLElement {
  const shown = names.slice(0, MAX_FRAMES);
  const fit = fittedTogether(shown, FRAME_WIDTH);
  const items = shown.map((name) => h("li", { title: name, "data-whole": name }, fit(name)));
  return frameList(items, names.length);
}

export class HistogramPanel {
  private readonly title = h("h2");
  private readonly chart = h("div");
  readonly element = h("section", "panel fixed", this.title, this.chart);

  show(title: string, answer: Answer | undefined, format: (value: number) => string): void {
    fill(this.title, title);
    drawHistogram(this.chart, answer?.rows<Bar>("spread") ?? [], format);
  }
}

/** Table options for choosing one row, by a name that holds in any selection. */
export function choosesRow<T>(idOf: (row: T) => string) {
  const isChosen = (row: T): boolean => idOf(row) === state.get("row");
  return { isChosen, choose: (row: T): void => state.set({ row: isChosen(row) ? "" : idOf(row) }) };
}
