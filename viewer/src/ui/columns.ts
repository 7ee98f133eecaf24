// What a table's columns are, and how its rows are searched and sorted by them.
import type { Child } from "./dom";
import { count, matcherOf, percent } from "./format";

export interface Column<T> {
  title: string;
  /** What is sorted and, if it is text, searched. Null is shown as nothing. */
  value(row: T): number | string | null;
  /** In pixels. Columns without one share what is left. */
  width?: number;
  /** For a column without a width: the table scrolls sideways before it gets narrower. */
  leastWidth?: number;
  /** Makes this a column of numbers. */
  format?(value: number): string;
  /** Draws a bar this long, from 0 to 1, behind the cell. */
  bar?(row: T): number;
  /** Renders the cell. `text` is the value, folded if it is a name. `room` is in pixels. */
  show?(row: T, text: string, room: number): Child | Child[];
  /** Renders the heading in place of the title, for an `unsorted` column. */
  heading?(room: number): Child;
  /** Marks a column of function names, and reserves this many pixels of a cell for the rest. */
  nameMargin?: number;
  /** If room is short, the column moves out of sight to the right. The highest goes first. */
  spare?: number;
  /** The engine's name for the column, in a list that the engine sorts. */
  key?: string;
  className?: string;
  hint?: string;
  unsorted?: boolean;
}

type Value<T, V> = (row: T) => V | null;

export function textColumn<T>(
  title: string,
  value: Value<T, string>,
  more: Partial<Column<T>> = {},
): Column<T> {
  return { title, value, ...more };
}

export function numberColumn<T>(
  title: string,
  value: Value<T, number>,
  format = count,
  width = 88,
): Column<T> {
  return { title, value, format, width };
}

/** `share` is from 0 to 1. Bars are drawn against `longest`. */
export function shareColumn<T>(title: string, share: (row: T) => number, longest = 1): Column<T> {
  return {
    ...numberColumn<T>(
      title,
      (row) => 100 * share(row) || 0,
      (value) => (value ? percent(value / 100) : ""),
      92,
    ),
    bar: (row) => share(row) / longest || 0,
  };
}

export function searched<T>(rows: T[], columns: Column<T>[], query: string): T[] {
  if (!query.trim()) return rows;
  const matches = matcherOf(query);
  const texts = columns.filter((column) => !column.format);
  return rows.filter((row) => texts.some((column) => matches(String(column.value(row) ?? ""))));
}

const { compare } = new Intl.Collator("en", { numeric: true });

/** Rows without a value come last either way. */
export function sortedBy<T>(rows: T[], column: Column<T>, descends: boolean): T[] {
  const sign = descends ? -1 : 1;
  return rows
    .map((row) => ({ row, value: column.value(row) }))
    .sort(({ value: a }, { value: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      const areNumbers = typeof a === "number" && typeof b === "number";
      return sign * (areNumbers ? a - b : compare(String(a), String(b)));
    })
    .map(({ row }) => row);
}

const FLEXIBLE_WIDTH = 130;

export function leastWidthOf<T>(columns: Column<T>[]): number {
  return columns.reduce(
    (sum, { width, leastWidth }) => sum + (width ?? leastWidth ?? FLEXIBLE_WIDTH),
    0,
  );
}

export interface Layout<T> {
  columns: Column<T>[];
  /** Each column's width, in pixels. */
  widths: number[];
}

/**
 * The columns that must be seen fill `room` pixels, and the spare ones follow. Columns without a
 * width share what is left in proportion to their least widths.
 */
export function layOutColumns<T>(all: Column<T>[], room: number): Layout<T> {
  const spares = all.filter(({ spare }) => spare).sort((a, b) => (a.spare ?? 0) - (b.spare ?? 0));
  let kept = all;
  while (spares.length && leastWidthOf(kept) > room) {
    const spared = spares.pop();
    kept = kept.filter((column) => column !== spared);
  }
  const flexible = leastWidthOf(kept.filter(({ width }) => !width));
  const scale = Math.max(1, (room - leastWidthOf(kept) + flexible) / flexible);
  const widthOf = (column: Column<T>): number =>
    column.width ?? Math.floor((kept.includes(column) ? scale : 1) * leastWidthOf([column]));
  const columns = [...kept, ...all.filter((column) => !kept.includes(column))];
  return { columns, widths: columns.map(widthOf) };
}

export function longest<T>(rows: T[], value: (row: T) => number): number {
  return rows.reduce((most, row) => Math.max(most, value(row)), 0);
}
