import { h } from "./dom";
import { visible } from "./format";
import { colour } from "./theme";

export type Pen = CanvasRenderingContext2D;

export const LABEL_SIZE = 11.5;
const AVERAGE_CHARACTER_WIDTH = 6;

/** Clears the canvas, gives it this size, and makes it sharp on a dense screen. */
export function penFor(canvas: HTMLCanvasElement, width: number, height: number): Pen {
  const scale = devicePixelRatio;
  const [across, down] = [Math.round(width * scale), Math.round(height * scale)];
  if (canvas.width !== across || canvas.height !== down) {
    [canvas.width, canvas.height] = [across, down];
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
  }
  const pen = canvas.getContext("2d") as Pen;
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = `${LABEL_SIZE}px ${colour("font")}`;
  pen.textBaseline = "middle";
  return pen;
}

/** As much of `label` as fits in `width`. */
export function drawLabel(pen: Pen, label: string, x: number, y: number, width: number): void {
  let length = Math.floor((1.5 * width) / AVERAGE_CHARACTER_WIDTH);
  const whole = visible(label.slice(0, length + 1));
  const cut = (): string => (length < whole.length ? `${whole.slice(0, length)}…` : whole);
  length = Math.min(length, whole.length);
  for (
    let needed = pen.measureText(cut()).width;
    needed > width;
    needed = pen.measureText(cut()).width
  ) {
    length = Math.min(length - 1, Math.floor((length * width) / needed));
    if (length < 2) return;
  }
  pen.fillText(cut(), x, y);
}

/** A scrolling canvas that is taller than its box, and draws only the visible part. */
export class TallCanvas {
  readonly canvas = h("canvas");
  readonly sheet = h("div", "tall-sheet", this.canvas);
  readonly element: HTMLElement;

  constructor(label: string, draw: () => void) {
    this.element = h(
      "div",
      { class: "tall", tabindex: 0, role: "group", "aria-label": label },
      this.sheet,
    );
    this.element.addEventListener("scroll", draw);
  }

  get width(): number {
    return this.element.clientWidth;
  }

  get top(): number {
    return this.element.scrollTop;
  }

  get bottom(): number {
    return this.top + this.element.clientHeight;
  }

  /** The pen's coordinates are those of the full height, not of the visible part. */
  begin(height: number): Pen {
    this.sheet.style.height = `${Math.max(height, this.element.clientHeight)}px`;
    const pen = penFor(this.canvas, this.width, this.element.clientHeight);
    pen.translate(0, -Math.round(this.top));
    return pen;
  }

  pointOf(event: MouseEvent): [x: number, y: number] {
    const box = this.element.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top + this.top];
  }

  reveal(top: number, height: number): void {
    if (top < this.top) this.element.scrollTop = top;
    else if (top + height > this.bottom) this.element.scrollTop += top + height - this.bottom;
  }
}
