// A weight on each node of the tree of all stacks: CPU time, blocked time, or events.

import { memoized } from "../data/lazy";
import type { Numbers } from "../data/page";
import { BLOCKED, KERNEL, sourceLabel, type Trace, UNSAMPLED } from "../data/trace";
import type { Selection } from "./selection";

export type Weight = "cpu" | "waiting" | "events";

/**
 * Node 0 is above the roots, and ends a list of children. A node comes after its parent.
 *
 * Nodes are merged by `merged`, a number for their name and for whether they are in the kernel.
 */
export const callsOf = memoized((trace: Trace) => {
  const { rows, parent: distance, symbol, isInlined } = trace.calls;
  const { name, module, portable, kind } = trace.symbols;
  const numbers = new Map<number, number>();
  const merged = new Uint32Array(name).map((id, row) => {
    const key = 2 * id + Number(kind[row] === KERNEL);
    if (!numbers.has(key)) numbers.set(key, numbers.size);
    return numbers.get(key) as number;
  });
  const [parent, firstChild, nextSibling] = [0, 0, 0].map(() => new Uint32Array(rows));
  for (let node = rows - 1; node > 0; node--) {
    parent[node] = node - distance[node];
    nextSibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  return {
    rows,
    parent,
    firstChild,
    nextSibling,
    symbol,
    isInlined,
    name,
    module,
    portable,
    kind,
    merged,
  };
});

export type Calls = ReturnType<typeof callsOf>;

export interface Measure {
  /** "ns" for time. */
  unit: string;
  /** What is counted. */
  noun: string;
  /** The column that has their nodes. */
  nodes: Numbers;
}

export class Profile {
  /** By node. */
  readonly self: Float64Array;
  readonly total: Float64Array;
  readonly selfCount: Uint32Array;
  readonly count: Uint32Array;
  readonly calls: Calls;
  readonly unit: string;
  readonly noun: string;

  /** Takes over the memory of `spent`, as fresh memory costs more than the sums do. */
  constructor(
    readonly trace: Trace,
    readonly measure: Measure,
    spent?: Profile,
  ) {
    const old = spent?.trace === trace ? spent : undefined;
    this.calls = callsOf(trace);
    this.unit = measure.unit;
    this.noun = measure.noun;
    this.self = old?.self.fill(0) ?? new Float64Array(trace.calls.rows);
    this.total = old?.total ?? new Float64Array(trace.calls.rows);
    this.selfCount = old?.selfCount.fill(0) ?? new Uint32Array(trace.calls.rows);
    this.count = old?.count ?? new Uint32Array(trace.calls.rows);
  }

  add(node: number, value: number, count: number): void {
    this.self[node] += value;
    this.selfCount[node] += count;
  }

  /** Once all is added. */
  sumUp(): this {
    const { parent } = this.calls;
    const { total, count } = this;
    total.set(this.self);
    count.set(this.selfCount);
    for (let node = total.length - 1; node > 0; node--) {
      total[parent[node]] += total[node];
      count[parent[node]] += count[node];
    }
    return this;
  }

  /** Only the stacks with a function or a module whose name matches. */
  matching(matches: (textId: number) => boolean): Profile {
    const { rows, parent, symbol, name, module } = this.calls;
    const isMatch = Uint8Array.from(name, (id, row) => Number(matches(id) || matches(module[row])));
    const kept = new Profile(this.trace, this.measure);
    const isKept = new Uint8Array(rows);
    for (let node = 1; node < rows; node++) {
      isKept[node] = isKept[parent[node]] | isMatch[symbol[node]];
      if (isKept[node]) kept.add(node, this.self[node], this.selfCount[node]);
    }
    return kept.sumUp();
  }
}

export function unitOfSource(trace: Trace, source: number): string {
  return trace.sources.isTimer[source] ? "ns" : sourceLabel(trace, source);
}

interface Options {
  /** Samples in this mode are left out. */
  skippedMode?: number;
  /** One that will not be used again. */
  spent?: Profile;
}

function onCpu(selection: Selection, { skippedMode = -1, spent }: Options): Profile {
  const { trace, source: wanted } = selection;
  const { node, period, source, mode } = trace.samples;
  const profile = new Profile(
    trace,
    { unit: unitOfSource(trace, wanted), noun: "sample", nodes: node },
    spent,
  );
  const count = 1 - trace.sources.isFollower[wanted];
  const rows = selection.samples();
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (source[row] === wanted && mode[row] !== skippedMode)
      profile.add(node[row], period[row], mode[row] === UNSAMPLED ? 0 : count);
  }
  return profile;
}

function waiting(selection: Selection, { spent }: Options): Profile {
  const { node, end, length, activity } = selection.trace.spans;
  const profile = new Profile(selection.trace, { unit: "ns", noun: "wait", nodes: node }, spent);
  for (const row of selection.spans()) {
    if (activity[row] === BLOCKED)
      profile.add(node[row], selection.overlap(end[row], length[row]), 1);
  }
  return profile;
}

function ofEvents(selection: Selection, { spent }: Options): Profile {
  const { node } = selection.trace.events;
  const profile = new Profile(
    selection.trace,
    { unit: "events", noun: "event", nodes: node },
    spent,
  );
  const rows = selection.events();
  for (let i = 0; i < rows.length; i++) if (node[rows[i]]) profile.add(node[rows[i]], 1, 1);
  return profile;
}

/** What has no stack weighs on node 0. */
export function profileOf(selection: Selection, weight: Weight, options: Options): Profile {
  return { cpu: onCpu, waiting, events: ofEvents }[weight](selection, options).sumUp();
}

/** The weights that the trace has stacks for. */
export const weightsOf = memoized((trace: Trace): Weight[] => {
  const weights: Weight[] = trace.samples.rows ? ["cpu"] : [];
  if (trace.calls.rows > 1 && trace.spans.node.some(Boolean)) weights.push("waiting");
  if (trace.calls.rows > 1 && trace.events.node.some(Boolean)) weights.push("events");
  return weights;
});
