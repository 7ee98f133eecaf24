// The engine's rows of samples, which are one for each source and CPU, laid side by side.
import { type Source, sourceLabel, type Trace } from "../data/trace";
import type { Row } from "../engine/answer";
import type { Branch } from "../flame/tree";
import type { Selection } from "../selection";
import { type Column, longest, numberColumn, shareColumn, textColumn } from "../ui/columns";
import { swatch } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { count, fixed } from "../ui/format";

const SWATCH_WIDTH = 14;

/** A row of `report --by`. */
export interface Figures extends Row {
  /** Set if the trace has several sources. */
  source?: string;
  percent: number;
  samples: number;
  value: number;
}

/** By a row's key: its figures for the selection's source, and its values for the others. */
export class SampleTable {
  /** One row for each key, the heaviest in the selection's source first. */
  readonly rows: Figures[] = [];
  private readonly main = new Map<string, Figures>();
  /** The other sources' and the CPUs' values, by column title. */
  private readonly others = new Map<string, { source: Source; values: Map<string, number> }>();

  constructor(
    private readonly selection: Selection,
    rows: Figures[],
    private readonly keyOf: (row: Figures) => string,
    rowsByCpu: Figures[] = [],
  ) {
    const { source: main, trace } = selection;
    const unit = main?.is_timer ? " ms" : "";
    const isMain = (row: Figures): boolean => (row.source ?? main?.name) === main?.name;
    const rest = new Map<string, Figures>();
    for (const row of rows) {
      if (isMain(row)) {
        this.main.set(keyOf(row), row);
        this.rows.push(row);
        continue;
      }
      const source = trace.sources().find(({ name }) => name === row.source);
      if (source) this.put(sourceLabel(source) + (source.is_timer ? " ms" : ""), source, row);
      rest.set(keyOf(row), row);
    }
    for (const [key, row] of rest) if (!this.main.has(key)) this.rows.push(row);
    const ofCpus = rowsByCpu.filter((row) => isMain(row) && row.cpu !== null);
    for (const row of ofCpus.sort((a, b) => Number(a.cpu) - Number(b.cpu))) {
      if (main) this.put(`CPU ${row.cpu}${unit}`, main, row);
    }
  }

  private put(title: string, source: Source, row: Figures): void {
    const column = this.others.get(title) ?? { source, values: new Map<string, number>() };
    column.values.set(this.keyOf(row), row.value);
    this.others.set(title, column);
  }

  get hasMoreColumns(): boolean {
    return this.others.size > 0;
  }

  figures(key: string): Figures | undefined {
    return this.main.get(key);
  }

  /** Columns for a table whose rows have these keys. Any other sources and CPUs come last. */
  columns<T>(keyOf: (row: T) => string): Column<T>[] {
    const own = (row: T): Figures | undefined => this.main.get(keyOf(row));
    const most = longest(this.rows, (row) => this.figures(this.keyOf(row))?.percent ?? 0);
    const { source } = this.selection;
    return [
      shareColumn("Share", (row) => (own(row)?.percent ?? 0) / 100, most / 100),
      { ...valueColumn<T>(source, (row) => own(row)?.value ?? 0), spare: 2 },
      {
        ...numberColumn<T>("Samples", (row) => own(row)?.samples ?? 0, unlessZero(count), 76),
        spare: 1,
      },
      ...Array.from(this.others, ([title, other]) =>
        valueColumn<T>(other.source, (row) => other.values.get(keyOf(row)) ?? 0, title),
      ),
    ];
  }
}

function unlessZero(format: (value: number) => string): (value: number) => string {
  return (value) => (value ? format(value) : "");
}

export function valueColumn<T>(
  source: Source | undefined,
  value: (row: T) => number,
  title?: string,
): Column<T> {
  if (source && !source.is_timer)
    return numberColumn(title ?? sourceLabel(source), value, unlessZero(count), 112);
  const width = title ? 28 + 8 * title.length : 76;
  return numberColumn(title ?? "ms", (row) => value(row) / 1e6, unlessZero(fixed), width);
}

export function inlinedTag(isInlined: boolean): Child {
  return isInlined && h("span", "tag", "inlined");
}

/** A module's name, marked as the kernel's or a program's. */
export function moduleColumn<T>(trace: Trace, module: (row: T) => string): Column<T> {
  return textColumn("Module", module, {
    leastWidth: 140,
    show: (row, name) => [swatch(trace.kindOf(module(row))), name],
  });
}

/** A function's name, marked likewise. `tags` may follow it, in `tagWidth` pixels. */
export function functionColumn<T extends Row | Branch>(
  trace: Trace,
  tags: (row: T) => Child = () => undefined,
  tagWidth = 0,
): Column<T> {
  return textColumn("Function", (row) => String(row.function), {
    leastWidth: 300,
    nameMargin: SWATCH_WIDTH + tagWidth,
    show: (row, name) => [swatch(trace.kindOf(String(row.module))), name, tags(row)],
  });
}

export function functionKey(row: Row): string {
  return `${row.module}\0${row.function}`;
}
