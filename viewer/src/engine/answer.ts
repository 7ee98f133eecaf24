// An answer of the engine, as src/viewer/packed_answer.h lays it out.

export type Cell = string | number | boolean | null;
export type Row = Record<string, Cell | undefined>;

const [PACKED_BOOLEAN, PACKED_TEXT] = [1, 2];
const COLUMN_NANOSECONDS = 1 << 11;

export interface PackedColumn {
  name: string;
  isText: boolean;
  isBoolean: boolean;
  /** Whether the numbers are nanoseconds. */
  isTime: boolean;
  cells: Float64Array;
}

interface PackedTable {
  omitted: number;
  count: number;
  columns: PackedColumn[];
}

/** The engine's reason for giving no answer, worded as on the command line. */
export class Refusal extends Error {}

export class Answer {
  readonly headlines: string[];
  readonly warnings: string[];
  private readonly tables = new Map<string, PackedTable>();

  /** `textAt` reads the string at an address. Throws a `Refusal` if `packed` holds one. */
  constructor(
    packed: Float64Array,
    private readonly textAt: (address: number) => string,
  ) {
    let at = 1;
    const next = (): number => packed[at++];
    const texts = (): string[] => Array.from({ length: next() }, () => textAt(next()));
    const refusal = next();
    if (!Number.isNaN(refusal)) throw new Refusal(textAt(refusal));
    this.headlines = texts();
    this.warnings = texts();
    for (let tables = next(); tables > 0; tables--) {
      const [name, omitted, count] = [textAt(next()), next(), next()];
      const columns = Array.from({ length: next() }, (): PackedColumn => {
        const [title, type, flags] = [textAt(next()), next(), next()];
        at += count;
        return {
          name: title,
          isText: type === PACKED_TEXT,
          isBoolean: type === PACKED_BOOLEAN,
          isTime: (flags & COLUMN_NANOSECONDS) > 0,
          cells: packed.subarray(at - count, at),
        };
      });
      this.tables.set(name, { omitted, count, columns });
    }
  }

  /** A missing table has no rows. */
  rows<R = Row>(table: string): R[] {
    const rows = Array.from({ length: this.tables.get(table)?.count ?? 0 }, (): Row => ({}));
    for (const { name, isText, isBoolean, cells } of this.columns(table)) {
      const key = keyOfColumn(name);
      for (let i = 0; i < cells.length; i++) {
        const cell = cells[i];
        if (Number.isNaN(cell)) rows[i][key] = null;
        else rows[i][key] = isText ? this.textAt(cell) : isBoolean ? cell > 0 : cell;
      }
    }
    return rows as R[];
  }

  record<R = Row>(table: string): R | undefined {
    return this.rows<R>(table)[0];
  }

  columns(table: string): PackedColumn[] {
    return this.tables.get(table)?.columns ?? [];
  }

  /** One column, without an object for each row. Null is NaN. */
  numbers(table: string, column: string): Float64Array {
    return this.columns(table).find(({ name }) => name === column)?.cells ?? new Float64Array();
  }

  /** How many more rows there are than were asked for. */
  omitted(table: string): number {
    return this.tables.get(table)?.omitted ?? 0;
  }
}

/**
 * A column's property name in a row. `__proto__` is renamed, as assigning it sets the prototype.
 */
export function keyOfColumn(name: string): string {
  return name === "__proto__" ? "fields.__proto__" : name;
}

export function numberIn(row: Row, column: string): number | null {
  const cell = row[keyOfColumn(column)];
  return cell === null || cell === undefined ? null : Number(cell);
}

export function textIn(row: Row, column: string): string {
  return String(row[keyOfColumn(column)] ?? "");
}
