// The shape of an inverted tree, which no selection changes, and so is worked out only once.
//
// Cursors set out from nodes of the tree of all stacks, and go up it. They are kept in such an
// order that those which have come the same way are side by side. A branch's weight is then the
// difference of two running sums, however many stacks pass through it.
import type { Calls } from "./profile";

/** Those from `start` to `end` in the order. They have all just passed a node like `node`. */
export interface Route {
  start: number;
  end: number;
  node: number;
  module: number;
  isInlined: boolean;
  onward: Route[] | undefined;
}

export class Ascent {
  /** By position: the node that the cursor comes to next, or 0. */
  private readonly next: Uint32Array;
  /** By key, while a route is being split: 1 more than the index of its part. Otherwise 0. */
  private readonly places: Uint32Array;
  readonly root: Route;
  /** Counts the changes to the order. */
  version = 0;

  /** `order` has a number for each cursor, and `firstNodes` the node that it comes to first. */
  constructor(
    private readonly calls: Calls,
    readonly order: Uint32Array,
    firstNodes: Uint32Array,
  ) {
    this.next = firstNodes.slice();
    this.places = new Uint32Array(calls.merged.length);
    this.root = {
      start: 0,
      end: order.length,
      node: 0,
      module: 0,
      isInlined: false,
      onward: undefined,
    };
  }

  /** Takes its cursors one step up, which changes their order among themselves. */
  split({ start, end }: Route): Route[] {
    const { parent, symbol, merged, module, isInlined } = this.calls;
    const { places } = this;
    const [order, next] = [this.order.slice(start, end), this.next.slice(start, end)];
    const parts = new Uint32Array(next.length);
    const routes: Route[] = [];
    let arrived = 0;
    for (let i = 0; i < next.length; i++) {
      const node = next[i];
      if (!node) {
        arrived++;
        continue;
      }
      const key = merged[symbol[node]];
      places[key] ||= routes.push({
        start: 0,
        end: 0,
        node,
        module: module[symbol[node]],
        isInlined: true,
        onward: undefined,
      });
      parts[i] = places[key];
      const route = routes[places[key] - 1];
      route.end++;
      if (!isInlined[node]) route.isInlined = false;
      if (module[symbol[node]] !== route.module) route.module = 0;
    }

    const cursors = new Uint32Array(routes.length + 1).fill(start);
    let position = start + arrived;
    routes.forEach((route, index) => {
      places[merged[symbol[route.node]]] = 0;
      route.start = cursors[index + 1] = position;
      position = route.end += position;
    });
    for (let i = 0; i < next.length; i++) {
      const at = cursors[parts[i]]++;
      this.order[at] = order[i];
      this.next[at] = parent[next[i]];
    }
    this.version++;
    return routes;
  }
}

/** One selection's weights on an ascent's cursors. */
export class CursorWeights {
  /** For each position, three running sums: of totals, of selves and of counts. */
  private readonly sums: Float64Array;
  private version = -1;

  /** The weights are by the cursor's number. */
  constructor(
    private readonly ascent: Ascent,
    private readonly totals: Float64Array,
    private readonly selves: Float64Array,
    private readonly counts: Uint32Array,
  ) {
    this.sums = new Float64Array(3 * (ascent.order.length + 1));
  }

  private addUp({ start, end }: Route): void {
    const { sums, totals, selves, counts } = this;
    const { order } = this.ascent;
    for (let at = start; at < end; at++) {
      sums[3 * at + 3] = sums[3 * at] + totals[order[at]];
      sums[3 * at + 4] = sums[3 * at + 1] + selves[order[at]];
      sums[3 * at + 5] = sums[3 * at + 2] + counts[order[at]];
    }
    this.version = this.ascent.version;
  }

  /** 0 for its total, 1 for its self and 2 for its count. */
  weight({ start, end }: Route, which: number): number {
    if (this.version !== this.ascent.version) this.addUp(this.ascent.root);
    return this.sums[3 * end + which] - this.sums[3 * start + which];
  }

  onward(route: Route): Route[] {
    if (!route.onward) {
      const wasCurrent = this.version === this.ascent.version;
      route.onward = this.ascent.split(route);
      if (wasCurrent) this.addUp(route);
    }
    return route.onward;
  }
}
