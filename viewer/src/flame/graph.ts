// Draws a tree of branches as a flame graph, the root at the top, and lets the user move about it.
import { state } from "../state";
import { drawLabel, LABEL_SIZE, type Pen, TallCanvas } from "../ui/canvas";
import { nothingFound } from "../ui/controls";
import { fill, h, onKeys } from "../ui/dom";
import { matcherOf } from "../ui/format";
import { fitted } from "../ui/names";
import { colour } from "../ui/theme";
import { hideTip, showTip, type Tip } from "../ui/tooltip";
import { type Branch, pathOf, type Tree } from "./tree";

const ROW_HEIGHT = 19;
const SPARE_ROWS = 8;
const MARGIN = 8;
const MIN_WIDTH = 0.75;
const MIN_LABELLED_WIDTH = 24;

export interface Flames {
  tree: Tree;
  rootLabel: string;
  /** What was counted, in the plural. */
  noun: string;
  fill(branch: Branch): string;
  describe(branch: Branch): Tip;
}

interface Box {
  branch: Branch;
  parent: Box | undefined;
  depth: number;
  x: number;
  width: number;
}

export class FlameGraph {
  private readonly tall = new TallCanvas(
    "Flame graph. The arrows move, Enter zooms in, and Backspace zooms out.",
    () => this.draw(),
  );
  private readonly notice = h("p", "table-notice");
  private readonly spoken = h("div", { class: "unseen", "aria-live": "polite" });
  readonly element = h("div", "flame", this.notice, this.tall.element, this.spoken);
  private flames: Flames | undefined;
  private query = "";
  private usesKeys = false;
  /** By depth, from left to right. */
  private rows: Box[][] = [];
  private isWhole = false;
  /** The function that was zoomed in on is not in this tree. */
  hasLostZoom = false;
  private zoomed: Box | undefined;
  private cursor: Box | undefined;
  private hovered: Box | undefined;

  constructor() {
    const { element } = this.tall;
    element.addEventListener("mousemove", (event) => this.hover(this.boxAt(event), event));
    element.addEventListener("mouseleave", (event) => this.hover(undefined, event));
    element.addEventListener("click", (event) => this.zoomTo(this.boxAt(event)));
    element.addEventListener("blur", () => {
      this.usesKeys = false;
      hideTip();
      this.draw();
    });
    const beside = (step: number) => (box: Box) =>
      this.rows[box.depth][this.rows[box.depth].indexOf(box) + step];
    onKeys(element, {
      ArrowUp: () => this.move((box) => box.parent),
      ArrowDown: () =>
        this.move((box) => this.rows[box.depth + 1]?.find((child) => child.parent === box)),
      ArrowLeft: () => this.move(beside(-1)),
      ArrowRight: () => this.move(beside(1)),
      Enter: () => this.zoomTo(this.cursor),
      Backspace: () => this.zoomTo(this.zoomed?.parent),
    });
  }

  /** The branch that fills the width. */
  get zoomedBranch(): Branch | undefined {
    return this.zoomed?.branch;
  }

  /** Frames that match `query` are highlighted. */
  show(flames: Flames, query: string): void {
    const before = this.zoomed && pathOf(this.zoomed.branch).join();
    [this.flames, this.query] = [flames, query];
    this.layOut(flames.tree);
    this.cursor = this.zoomed;
    this.hovered = undefined;
    fill(this.notice, !flames.tree.root.total && nothingFound(flames.noun));
    this.draw();
    if (this.zoomed && pathOf(this.zoomed.branch).join() !== before) {
      this.tall.reveal(
        this.zoomed.depth * ROW_HEIGHT,
        Math.min(6 * ROW_HEIGHT, this.tall.bottom - this.tall.top),
      );
    }
  }

  private layOut(tree: Tree): void {
    const { root } = tree;
    const found = tree.find(state.list("zoom"));
    this.hasLostZoom = !found;
    const line: Branch[] = [];
    for (let up = found; up?.parent; up = up.parent) line.push(up);
    const width = this.tall.width - 2 * MARGIN;
    let box: Box = { branch: root, parent: undefined, depth: 0, x: MARGIN, width };
    this.rows = [[box]];
    for (const branch of line.reverse()) {
      box = { ...box, branch, parent: box, depth: box.depth + 1 };
      this.rows.push([box]);
    }
    this.zoomed = box;
    if (!root.total) this.rows = [];
    this.isWhole = !root.total;
  }

  /** Stacks can be thousands deep, so rows are added only as they near the viewport. */
  private deepen(): void {
    const { width, branch, depth } = this.zoomed as Box;
    const wanted =
      Math.max(depth, this.tall.top / ROW_HEIGHT) +
      this.tall.element.clientHeight / ROW_HEIGHT +
      SPARE_ROWS;
    while (!this.isWhole && this.rows.length < wanted) {
      const row = this.rows[this.rows.length - 1].flatMap((parent) =>
        this.childrenOf(parent, width / branch.total, Math.ceil(wanted - this.rows.length)),
      );
      if (row.length) this.rows.push(row);
      else this.isWhole = true;
    }
  }

  private childrenOf(parent: Box, scale: number, levels: number): Box[] {
    const boxes: Box[] = [];
    let { x } = parent;
    for (const branch of (this.flames as Flames).tree.children(
      parent.branch,
      MIN_WIDTH / scale,
      levels,
    )) {
      const width = branch.total * scale;
      if (!(width >= MIN_WIDTH)) break;
      boxes.push({ branch, parent, depth: parent.depth + 1, x, width });
      x += width;
    }
    return boxes;
  }

  private draw(): void {
    if (!this.zoomed) return;
    this.deepen();
    const pen = this.tall.begin(this.rows.length * ROW_HEIGHT + MARGIN);
    const { query } = this;
    const matches = matcherOf(query);
    const [first, end] = [
      Math.floor(this.tall.top / ROW_HEIGHT),
      Math.ceil(this.tall.bottom / ROW_HEIGHT),
    ];
    for (const box of this.rows.slice(first, end).flat()) {
      const isMatch = matches(box.branch.function) || matches(box.branch.module);
      this.drawBox(pen, box, query ? isMatch : undefined);
    }
    const focused = this.usesKeys ? this.cursor : undefined;
    pen.strokeStyle = colour("text");
    pen.lineWidth = 1.5;
    for (const box of [this.hovered, focused]) {
      if (box && this.rows.length)
        pen.strokeRect(box.x, box.depth * ROW_HEIGHT + 0.5, box.width - 0.5, ROW_HEIGHT - 2);
    }
  }

  private drawBox(pen: Pen, { branch, depth, x, width }: Box, isMatch: boolean | undefined): void {
    const flames = this.flames as Flames;
    const y = depth * ROW_HEIGHT;
    const isFaint = isMatch === false || (!isMatch && depth < (this.zoomed as Box).depth);
    pen.globalAlpha = isFaint ? 0.4 : 1;
    pen.fillStyle = isMatch ? colour("match") : flames.fill(branch);
    pen.fillRect(x, y, width - Math.min(1, width / 4), ROW_HEIGHT - 1);
    pen.globalAlpha = 1;
    if (width < MIN_LABELLED_WIDTH) return;
    pen.fillStyle = colour(isMatch ? "on-match" : isFaint ? "muted" : "text");
    const label = branch.function
      ? fitted(branch.function, width - 7, LABEL_SIZE)
      : flames.rootLabel;
    drawLabel(pen, label, x + 4, y + ROW_HEIGHT / 2, width - 7);
  }

  private boxAt(event: MouseEvent): Box | undefined {
    const [x, y] = this.tall.pointOf(event);
    return this.rows[Math.floor(y / ROW_HEIGHT)]?.find(
      (box) => box.x <= x && x < box.x + box.width,
    );
  }

  private hover(box: Box | undefined, event: MouseEvent): void {
    if (box && this.flames) showTip(this.flames.describe(box.branch), event.clientX, event.clientY);
    else hideTip();
    if (box === this.hovered) return;
    this.hovered = box;
    this.tall.element.style.cursor = box ? "pointer" : "";
    this.draw();
  }

  private move(step: (from: Box) => Box | undefined): void {
    if (!this.cursor || !this.flames || !this.rows.length) return;
    this.cursor = step(this.cursor) ?? this.cursor;
    this.usesKeys = true;
    const { branch, depth, x, width } = this.cursor;
    this.tall.reveal(depth * ROW_HEIGHT, ROW_HEIGHT);
    this.draw();
    const tip = this.flames.describe(branch);
    const frame = this.tall.element.getBoundingClientRect();
    showTip(
      tip,
      frame.left + x + Math.min(width, 200) / 2,
      frame.top + (depth + 0.5) * ROW_HEIGHT - this.tall.top,
    );
    fill(this.spoken, tip.title);
  }

  private zoomTo(box: Box | undefined): void {
    if (box) state.set({ zoom: pathOf(box.branch).join(".") });
  }
}
