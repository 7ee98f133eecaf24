// The flat profile: the selected samples, summed by a key.
import type { Numbers } from "../data/page";
import { type Trace, UNSAMPLED } from "../data/trace";
import { allRows, type Rows } from "./rows";
import type { Selection } from "./selection";

type Cells = Float64Array;

export class Sums {
  readonly values: Float64Array;
  readonly samples: Float64Array;
  /** Of every selected sample, whether or not it has a key. */
  total = 0;
  totalSamples = 0;

  constructor(keyCount: number) {
    this.values = new Float64Array(keyCount);
    this.samples = new Float64Array(keyCount);
  }

  add(key: number, value: number, samples: number): void {
    this.total += value;
    this.totalSamples += samples;
    if (key < 0) return;
    this.values[key] += value;
    this.samples[key] += samples;
  }
}

export interface Tally {
  /** Of the selection's source. */
  main: Sums;
  bySource: (Sums | undefined)[];
  /** Of the selection's source, by the value of the `cpu` column. Only on request. */
  byCpu: (Sums | undefined)[];
  /** Those that have a sample of any source, the heaviest first. */
  keys: number[];
}

export interface Grouping {
  /** A column of `samples`. */
  column: Numbers;
  /** The key for each value of that column, or -1 to leave it out. Without it, the value itself. */
  keyOf?: ArrayLike<number>;
  keyCount: number;
  perCpu?: boolean;
}

/**
 * `cells` has, for each value of a column and each source, the sum of the periods and then the
 * number of samples. This adds `rows` to it, or takes them off.
 */
function countRows(trace: Trace, column: Numbers, rows: Rows, sign: 1 | -1, cells: Cells): Cells {
  const { source, period, mode } = trace.samples;
  const sources = trace.sources.rows;
  // Samples come in runs of one thread or mode, and a sum in a register is the quicker.
  for (let i = 0; i < rows.length; ) {
    const first = i;
    const value = column[rows[i]];
    const own = source[rows[i]];
    let periods = 0;
    do periods += period[rows[i++]];
    while (i < rows.length && column[rows[i]] === value && source[rows[i]] === own);
    cells[2 * (value * sources + own)] += sign * periods;
    if (mode[rows[first]] !== UNSAMPLED)
      cells[2 * (value * sources + own) + 1] += sign * (i - first);
  }
  return cells;
}

const wholeTraces = new WeakMap<Numbers, Cells>();

/** A range of over half the trace is the whole, which is counted once, less its two ends. */
function countSelected(selection: Selection, column: Numbers, limit: number): Cells {
  const { trace } = selection;
  const rows = selection.samples();
  const all = trace.samples.rows;
  const count = (part: Rows): Cells =>
    countRows(trace, column, part, 1, new Float64Array(2 * trace.sources.rows * limit));
  if (selection.isPicky || 2 * rows.length <= all) return count(rows);
  const whole = wholeTraces.get(column) ?? count(allRows(0, all));
  wholeTraces.set(column, whole);
  const cells = countRows(trace, column, allRows(0, rows[0]), -1, whole.slice());
  return countRows(trace, column, allRows(rows[0] + rows.length, all), -1, cells);
}

// Modules, functions and lines all come from one pass over the samples' instructions.
const counted = new WeakMap<Selection, Map<Numbers, Cells>>();

function cellsOf(selection: Selection, column: Numbers, limit: number): Cells {
  const known = counted.get(selection) ?? new Map<Numbers, Cells>();
  const cells = known.get(column) ?? countSelected(selection, column, limit);
  counted.set(selection, known.set(column, cells));
  return cells;
}

function tallyCpus(selection: Selection, { column, keyOf, keyCount }: Grouping): Sums[] {
  const { source, period, cpu, mode } = selection.trace.samples;
  const samples = 1 - selection.trace.sources.isFollower[selection.source];
  const byCpu: Sums[] = [];
  const rows = selection.samples();
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (source[row] !== selection.source || mode[row] === UNSAMPLED) continue;
    byCpu[cpu[row]] ??= new Sums(keyCount);
    byCpu[cpu[row]].add(keyOf ? keyOf[column[row]] : column[row], period[row], samples);
  }
  return byCpu;
}

export function tally(selection: Selection, grouping: Grouping): Tally {
  const { column, keyOf, keyCount } = grouping;
  const { rows: sources, isFollower } = selection.trace.sources;
  const limit = keyOf ? keyOf.length : keyCount;
  const cells = cellsOf(selection, column, limit);
  const main = new Sums(keyCount);
  const bySource: Sums[] = [];
  const isSeen = new Uint8Array(keyCount);
  bySource[selection.source] = main;
  for (let value = 0, cell = 0; value < limit; value++) {
    for (let source = 0; source < sources; source++, cell += 2) {
      if (!cells[cell] && !cells[cell + 1]) continue;
      const key = keyOf ? keyOf[value] : value;
      if (key >= 0) isSeen[key] = 1;
      bySource[source] ??= new Sums(keyCount);
      bySource[source].add(key, cells[cell], isFollower[source] ? 0 : cells[cell + 1]);
    }
  }
  const keys: number[] = [];
  for (let key = 0; key < keyCount; key++) if (isSeen[key]) keys.push(key);
  keys.sort((a, b) => main.values[b] - main.values[a]);
  return { main, bySource, byCpu: grouping.perCpu ? tallyCpus(selection, grouping) : [], keys };
}
