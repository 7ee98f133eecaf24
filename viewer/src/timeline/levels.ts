// Plots of a value that holds for a while, such as a counter's.
import type { Answer } from "../engine/answer";
import type { Pen } from "../ui/canvas";
import { colour } from "../ui/theme";

/** The lowest and the highest value in each bin of a plot, so that a spike stays visible. */
export class Level {
  private readonly xs: Float64Array;
  private readonly lows: Float64Array;
  private readonly highs: Float64Array;
  /** Over the visible range. If there is no value, `lowest` is above `highest`. */
  readonly lowest: number;
  readonly highest: number;

  constructor(answer: Answer) {
    [this.xs, this.lows, this.highs] = ["x", "low", "high"].map((name) =>
      answer.numbers("bins", name),
    );
    this.lowest = Math.min(...this.lows.filter(Number.isFinite));
    this.highest = Math.max(...this.highs.filter(Number.isFinite));
  }

  private get binWidth(): number {
    return this.xs[1] ?? 1;
  }

  /** The x of the first bin with the highest value. */
  get peakX(): number {
    return this.xs[this.highs.indexOf(this.highest)];
  }

  /** The values at the bottom and the top of a plot that shows zero too. */
  get axis(): [bottom: number, top: number] {
    const [bottom, top] = [Math.min(0, this.lowest), Math.max(0, this.highest)];
    return [bottom, top > bottom ? top : 1];
  }

  /** A line, with the area between it and zero shaded. */
  draw(pen: Pen, name: string, y: (value: number) => number): void {
    const { binWidth, lows, highs } = this;
    pen.fillStyle = colour(name);
    this.xs.forEach((x, bin) => {
      const [low, high] = [lows[bin], highs[bin]];
      if (Number.isNaN(low)) return;
      pen.globalAlpha = 0.25;
      pen.fillRect(x, y(Math.max(0, high)), binWidth, y(Math.min(0, low)) - y(Math.max(0, high)));
      pen.globalAlpha = 1;
      pen.fillRect(x, y(high) - 0.75, binWidth, y(low) - y(high) + 1.5);
      if (!Number.isNaN(highs[bin - 1] ?? Number.NaN))
        pen.fillRect(x - 0.5, y(high), 1, y(highs[bin - 1]) - y(high));
    });
  }

  /** Draws the plot within `height`, less a margin above and below. */
  drawWithin(pen: Pen, name: string, height: number, margin: number): void {
    const [bottom, top] = this.axis;
    this.draw(
      pen,
      name,
      (value) => height - margin - ((height - 2 * margin) * (value - bottom)) / (top - bottom),
    );
  }

  /** The bin's value or range as text, or "" in a gap. */
  valueAt(x: number, format: (value: number) => string): string {
    const bin = Math.floor(x / this.binWidth);
    const both = [this.lows[bin], this.highs[bin]].filter(Number.isFinite);
    return [...new Set(both.map(format))].join(" to ");
  }
}
