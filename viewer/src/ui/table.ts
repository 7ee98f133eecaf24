// A table of selectable text. A long table has elements only for its visible rows.
import type { Option } from "../engine/engine";
import type { Listing } from "../engine/listing";
import { state } from "../state";
import { type Column, layOutColumns, searched, sortedBy } from "./columns";
import { nothingFound } from "./controls";
import { button, type Child, fill, h, keepingFocus, onKeys } from "./dom";
import { fittedTogether } from "./names";

const ROW_HEIGHT = 24;
// Up to this many rows are all in the DOM, for the browser's own search and for copying.
const PLAIN_ROWS = 120;
// Browsers cannot lay out much more, so past this a pixel of scrolling is more than a pixel of rows.
const MAX_HEIGHT = 8_000_000;
const CELL_PADDING = 22;
// Reserved, so that a vertical scroll bar does not cause a horizontal one.
const SCROLL_BAR_WIDTH = 16;

export interface TableOptions<T> {
  /** Names the table in the URL and to a screen reader. */
  name: string;
  /** What the rows are, in the plural. */
  noun: string;
  choose?(row: T, event: MouseEvent | KeyboardEvent): void;
  isChosen?(row: T): boolean;
  rowClass?(row: T): string;
  /** Moving the cursor chooses too. */
  followsCursor?: boolean;
  /** The table does not filter its rows by the search box. */
  unsearched?: boolean;
  /** The text for an empty table whose rows follow neither the search box nor the selection. */
  whenEmpty?: string;
}

export class DataTable<T> {
  readonly element: HTMLElement;
  private readonly head = h("thead");
  private readonly body = h("tbody");
  private readonly table = h("table", {}, this.head, this.body);
  private readonly sheet = h("div", "table-sheet", this.table);
  private readonly notice = h("p", "table-notice");
  private columns: Column<T>[] = [];
  private widths: number[] = [];
  private rows: T[] | Listing<T> = [];
  private cursor = -1;

  constructor(private readonly options: TableOptions<T>) {
    const attributes = {
      class: "table",
      tabindex: 0,
      "data-table": options.name,
      role: "group",
      "aria-label": options.noun,
    };
    this.element = h("div", attributes, this.sheet, this.notice);
    this.element.classList.toggle("choosable", !!options.choose);
    this.element.addEventListener("scroll", () => this.isVirtual && this.drawRows());
    this.body.addEventListener("click", (event) => this.onClick(event));
    const page = (): number => this.rowsInSight - 1;
    onKeys(this.element, {
      ArrowDown: (event) => this.moveTo(this.cursor + 1, event),
      ArrowUp: (event) => this.moveTo(this.cursor - 1, event),
      PageDown: (event) => this.moveTo(this.cursor + page(), event),
      PageUp: (event) => this.moveTo(this.cursor - page(), event),
      Home: (event) => this.moveTo(0, event),
      End: (event) => this.moveTo(this.rows.length, event),
      Enter: (event) => this.chooseAt(this.cursor, event),
    });
  }

  show(columns: Column<T>[], all: T[]): void {
    const rows = this.options.unsearched ? all : searched(all, columns, state.get("search"));
    const [column, descends] = this.sortedColumn(columns);
    this.showInOrder(columns, column ? sortedBy(rows, column, descends) : rows);
  }

  /** For a list that the engine sorts: the option that asks for the order that the user chose. */
  sortOption(columns: Column<T>[]): Option[] {
    const [column, descends] = this.sortedColumn(columns);
    return column?.key ? [["sort", `${descends ? "-" : ""}${column.key}`]] : [];
  }

  showInOrder(all: Column<T>[], rows: T[] | Listing<T>): void {
    const { columns, widths } = layOutColumns(all, this.element.offsetWidth - SCROLL_BAR_WIDTH);
    [this.columns, this.widths, this.rows] = [columns, widths, rows];
    this.cursor = Math.min(this.cursor, rows.length - 1);

    this.table.setAttribute("aria-rowcount", String(rows.length + 1));
    this.table.style.minWidth = `${widths.reduce((sum, width) => sum + width, 0)}px`;
    this.sheet.style.height = this.isVirtual
      ? `${Math.min(MAX_HEIGHT, (rows.length + 2) * ROW_HEIGHT)}px`
      : "";
    this.element.classList.toggle("virtual", this.isVirtual);
    keepingFocus(this.head, () =>
      fill(this.head, h("tr", {}, ...columns.map((each, index) => this.heading(each, index)))),
    );
    fill(this.notice, !rows.length && (this.options.whenEmpty ?? nothingFound(this.options.noun)));
    this.drawRows();
  }

  /** Puts the cursor on the first row that passes, and scrolls to it if it is out of sight. */
  reveal(test: (row: T) => boolean): void {
    if (Array.isArray(this.rows)) this.revealAt(this.rows.findIndex(test));
  }

  revealAt(position: number): void {
    if (position < 0) return;
    this.cursor = position;
    this.scrollTo(position, Math.floor(this.rowsInSight / 3));
    this.drawRows();
  }

  private get isVirtual(): boolean {
    return this.rows.length > PLAIN_ROWS;
  }

  private get rowsInSight(): number {
    return Math.max(1, Math.floor(this.element.clientHeight / ROW_HEIGHT) - 1);
  }

  private get pixelsPerRow(): number {
    if (!this.isVirtual) return ROW_HEIGHT;
    return (
      (this.element.scrollHeight - this.element.clientHeight) /
      Math.max(1, this.rows.length - this.rowsInSight)
    );
  }

  private get firstInSight(): number {
    return Math.round(this.element.scrollTop / this.pixelsPerRow) || 0;
  }

  private sortedColumn(columns: Column<T>[]): [Column<T> | undefined, descends: boolean] {
    const [title, descends] = this.sorting();
    return [columns.find((column) => column.title === title && !column.unsorted), descends];
  }

  /** The state has TABLE:COLUMN, with a minus in front for descending order. */
  private sorting(): [title: string, descends: boolean] {
    const [, minus, name, title] = /^(-?)([^:]*):(.*)$/.exec(state.get("sort")) ?? [];
    return name === this.options.name ? [title, minus === "-"] : ["", false];
  }

  private heading(column: Column<T>, index: number): HTMLElement {
    const [title, descends] = this.sorting();
    const isSorted = title === column.title && !column.unsorted;
    const startsDescending = !!column.format;
    const sort = `${isSorted !== startsDescending ? "-" : ""}${this.options.name}:${column.title}`;
    const next = isSorted && descends !== startsDescending ? "" : sort;
    const cell = h(
      "th",
      {
        class: column.format && "number",
        title: column.hint ?? column.title,
        "aria-sort": isSorted ? (descends ? "descending" : "ascending") : undefined,
      },
      column.unsorted
        ? (column.heading?.(this.widths[index] - CELL_PADDING) ?? column.title)
        : button("", column.title, () => state.set({ sort: next })),
    );
    // The last flexible column takes what rounding and the scroll bar leave.
    const takesRest = !column.width && this.columns.slice(index + 1).every(({ width }) => width);
    if (!takesRest) cell.style.width = `${this.widths[index]}px`;
    return cell;
  }

  private cell(
    column: Column<T>,
    row: T,
    room: number,
    fit?: (name: string) => string,
  ): HTMLElement {
    const value = column.value(row);
    const isNumber = typeof value === "number";
    const plain = isNumber && column.format ? column.format(value) : String(value ?? "");
    const text = fit ? fit(plain) : plain;
    const content: Child[] = [column.show ? column.show(row, text, room) : text].flat();
    const cell = h(
      "td",
      {
        class:
          [column.format && "number", column.bar && "bar", column.className]
            .filter(Boolean)
            .join(" ") || undefined,
        title: plain.length > (isNumber ? 8 : 12) ? plain : undefined,
        "data-value": isNumber ? value : undefined,
        "data-whole": column.nameMargin === undefined ? undefined : plain,
      },
      ...content,
    );
    if (column.bar) cell.style.setProperty("--bar", String(Math.min(1, column.bar(row))));
    return cell;
  }

  private drawRows(): void {
    const first = this.isVirtual ? this.firstInSight : 0;
    const end = this.isVirtual
      ? Math.min(this.rows.length, first + this.rowsInSight + 1)
      : this.rows.length;
    const { isChosen, rowClass } = this.options;
    const rows = this.rows.slice(Math.min(first, end), end);
    const rooms = this.widths.map((width) => width - CELL_PADDING);
    const fits = this.columns.map(({ nameMargin, value }, index) =>
      nameMargin === undefined
        ? undefined
        : fittedTogether(
            rows.map((row) => String(value(row) ?? "")),
            rooms[index] - nameMargin,
          ),
    );
    const drawn = rows.map((row, offset) =>
      h(
        "tr",
        {
          class:
            [first + offset === this.cursor && "cursor", rowClass?.(row)]
              .filter(Boolean)
              .join(" ") || undefined,
          "aria-rowindex": first + offset + 2,
          "aria-selected": isChosen?.(row),
        },
        ...this.columns.map((column, index) => this.cell(column, row, rooms[index], fits[index])),
      ),
    );
    fill(this.body, ...drawn);
  }

  private scrollTo(position: number, margin: number): void {
    const [first, count] = [this.firstInSight, this.rowsInSight];
    if (position < first) this.element.scrollTop = (position - margin) * this.pixelsPerRow;
    else if (position >= first + count)
      this.element.scrollTop = (position + margin - count + 1) * this.pixelsPerRow;
  }

  private moveTo(position: number, event: KeyboardEvent): void {
    this.cursor = Math.min(Math.max(0, position), this.rows.length - 1);
    this.scrollTo(this.cursor, 0);
    this.drawRows();
    if (this.options.followsCursor) this.chooseAt(this.cursor, event);
  }

  private chooseAt(position: number, event: MouseEvent | KeyboardEvent): void {
    const [row] = position < 0 ? [] : this.rows.slice(position, position + 1);
    if (row !== undefined) this.options.choose?.(row, event);
  }

  private onClick(event: MouseEvent): void {
    const line = (event.target as Element).closest("tr");
    // A drag that selected some text is not a choice.
    if (!line || (event.target as Element).closest("a") || getSelection()?.isCollapsed === false)
      return;
    this.cursor = Number(line.getAttribute("aria-rowindex")) - 2;
    this.chooseAt(this.cursor, event);
  }
}
