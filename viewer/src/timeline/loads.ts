// Plots of how much of something there was, such as CPU time or events.
import type { Pen } from "../ui/canvas";
import { colour } from "../ui/theme";

/** Must match src/viewer/timeline/plots.c. */
export const BIN_WIDTH = 2;

export interface Layer {
  colour: string;
  weights: Float64Array;
}

/**
 * Draws stacked layers, the first at the bottom. Any weight gets at least a pixel. `full` is the
 * weight that fills the height; by default it is the highest total.
 */
export function drawLoad(pen: Pen, layers: Layer[], height: number, full?: number): void {
  const totals = layers[0].weights.map((_, bin) =>
    layers.reduce((total, { weights }) => total + (weights[bin] ?? 0), 0),
  );
  const ceiling = full ?? totals.reduce((most, total) => Math.max(most, total), 0);
  const floors = totals.map(() => height - 1);
  for (const layer of layers) {
    pen.fillStyle = colour(layer.colour);
    layer.weights.forEach((weight, bin) => {
      if (!(weight > 0)) return;
      const size = Math.max(1, ((height - 4) * weight) / Math.max(ceiling, totals[bin]));
      floors[bin] -= size;
      pen.fillRect(bin * BIN_WIDTH, floors[bin], BIN_WIDTH, size);
    });
  }
}
