// Trees over a profile: from the roots down, or from the leaves up. A branch's children are worked
// out when they are asked for, so the cost follows what is on the screen, and not the trace's size.
import { memoized } from "../data/lazy";
import { type Numbers, text } from "../data/page";
import { IDLE } from "../data/trace";
import { Ascent, CursorWeights, type Route } from "./ascent";
import type { Calls, Profile } from "./profile";
import { allRows, rowsWhere } from "./rows";

export interface Branch {
  /** Tells it from its siblings, in any selection. */
  readonly key: number;
  /** Ids of texts, which are 0 for the root of everything. */
  readonly name: number;
  readonly module: number;
  readonly portable: number;
  readonly kind: number;
  readonly isInlined: boolean;
  readonly total: number;
  readonly self: number;
  readonly count: number;
  /** The heaviest first. */
  children(): Branch[];
}

export type Direction = "down" | "up";

export function heaviestFirst(a: Branch, b: Branch): number {
  return b.total - a.total || a.key - b.key;
}

abstract class CallBranch implements Branch {
  readonly key: number;
  readonly name: number;
  readonly portable: number;
  readonly kind: number;
  module: number;
  isInlined = true;
  total = 0;
  self = 0;
  count = 0;
  private made: Branch[] | undefined;

  constructor(
    protected readonly profile: Profile,
    node: number,
  ) {
    const { calls } = profile;
    const symbol = calls.symbol[node];
    this.key = calls.merged[symbol];
    this.name = calls.name[symbol];
    this.module = calls.module[symbol];
    this.portable = calls.portable[symbol];
    this.kind = node ? calls.kind[symbol] : IDLE;
  }

  protected abstract findChildren(): Branch[];

  children(): Branch[] {
    this.made ??= this.findChildren().sort(heaviestFirst);
    return this.made;
  }
}

/** By key, while a branch's children are being found: 1 more than each one's index. Otherwise 0. */
const placesOf = memoized((calls: Calls) => new Uint32Array(calls.merged.length));

class Downward extends CallBranch {
  private readonly nodes: number[] = [];

  add(node: number): this {
    const { total, self, count, calls } = this.profile;
    this.nodes.push(node);
    if (!calls.isInlined[node]) this.isInlined = false;
    if (calls.module[calls.symbol[node]] !== this.module) this.module = 0;
    this.total += total[node];
    this.self += self[node];
    this.count += count[node];
    return this;
  }

  protected findChildren(): Branch[] {
    const { profile } = this;
    const { firstChild, nextSibling, merged, symbol } = profile.calls;
    const places = placesOf(profile.calls);
    const children: Downward[] = [];
    for (const node of this.nodes) {
      for (let child = firstChild[node]; child; child = nextSibling[child]) {
        if (!profile.count[child] && !profile.total[child]) continue;
        const key = merged[symbol[child]];
        places[key] ||= children.push(new Downward(profile, child));
        children[places[key] - 1].add(child);
      }
    }
    for (const { key } of children) places[key] = 0;
    return children;
  }
}

class Upward extends CallBranch {
  constructor(
    profile: Profile,
    private readonly weights: CursorWeights,
    private readonly route: Route,
  ) {
    super(profile, route.node);
    this.module = route.module;
    this.isInlined = route.isInlined;
    this.total = weights.weight(route, 0);
    this.self = weights.weight(route, 1);
    this.count = weights.weight(route, 2);
  }

  protected findChildren(): Branch[] {
    const { profile, weights } = this;
    return weights
      .onward(this.route)
      .filter((route) => weights.weight(route, 2) || weights.weight(route, 0))
      .map((route) => new Upward(profile, weights, route));
  }
}

/** From every node that a column has. A cursor's number is its node. */
const ascentOf = memoized((calls: Calls) =>
  memoized((column: Numbers): Ascent => {
    const isUsed = new Uint8Array(calls.rows);
    for (let row = 0; row < column.length; row++) isUsed[column[row]] = 1;
    const nodes = rowsWhere(0, calls.rows, (node) => isUsed[node] > 0);
    return new Ascent(calls, nodes.slice(), nodes);
  }),
);

function inverted(profile: Profile): Branch {
  const ascent = ascentOf(profile.calls)(profile.measure.nodes);
  return new Upward(
    profile,
    new CursorWeights(ascent, profile.self, profile.self, profile.selfCount),
    ascent.root,
  );
}

interface Occurrences {
  nodes: number[];
  /** For each, the index of the nearest above it that has the same name, or -1. */
  outer: number[];
}

const occurrencesOf = memoized((calls: Calls) =>
  memoized((name: string): Occurrences => {
    const { rows, parent, symbol } = calls;
    const isNamed = new Uint32Array(calls.name).map((id) => Number(text(id) === name));
    const found: Occurrences = { nodes: [], outer: [] };
    const nearest = new Uint32Array(rows);
    for (let node = 1; node < rows; node++) {
      nearest[node] = nearest[parent[node]];
      if (!isNamed[symbol[node]]) continue;
      found.outer.push(nearest[node] - 1);
      nearest[node] = found.nodes.push(node);
    }
    return found;
  }),
);

/** A sample counts once, from the outermost call, however often the function is on its stack. */
function callees(profile: Profile, { nodes, outer }: Occurrences): Branch {
  const root = new Downward(profile, nodes[0]);
  for (let i = 0; i < nodes.length; i++) if (outer[i] < 0) root.add(nodes[i]);
  return root;
}

/** The same, from the innermost call, as `kerntide report --callers` has it. */
function callers(profile: Profile, { nodes, outer }: Occurrences): Branch {
  const starts = new Uint32Array(nodes);
  const totals = new Float64Array(nodes).map((node) => profile.total[node]);
  const selves = new Float64Array(nodes).map((node) => profile.self[node]);
  const counts = starts.map((node) => profile.count[node]);
  nodes.forEach((node, i) => {
    if (outer[i] < 0) return;
    totals[outer[i]] -= profile.total[node];
    counts[outer[i]] -= profile.count[node];
  });
  // The function is the root whether it is a program's or the kernel's, so the first step is made here.
  const ascent = new Ascent(
    profile.calls,
    allRows(0, nodes.length).slice(),
    starts.map((node) => profile.calls.parent[node]),
  );
  const { module, isInlined } = callees(profile, { nodes, outer });
  Object.assign(ascent.root, { node: nodes[0], module, isInlined });
  return new Upward(profile, new CursorWeights(ascent, totals, selves, counts), ascent.root);
}

/** The whole profile, or with `focus`, what that function calls or is called by. */
export function treeOf(profile: Profile, direction: Direction, focus = ""): Branch {
  if (!focus) return direction === "down" ? new Downward(profile, 0).add(0) : inverted(profile);
  const occurrences = occurrencesOf(profile.calls)(focus);
  if (!occurrences.nodes.length) return new Downward(profile, 0);
  return (direction === "down" ? callees : callers)(profile, occurrences);
}
