// The sentences and the table of `kerntide why`, below the timeline.
import type { CriticalPath, Doing } from "../data/path";
import { Refusal } from "../engine/answer";
import { type Column, longest, numberColumn, shareColumn, textColumn } from "../ui/columns";
import { swatch, warningList } from "../ui/controls";
import { button, type Child, fill, h, link } from "../ui/dom";
import { fixed, sentence } from "../ui/format";
import { DataTable } from "../ui/table";

/** Only a sum of paths has `each_ms` and `usual_ms`. */
type PathRow = Doing & { percent: number; ms: number; each_ms?: number; usual_ms?: number | null };

export function fineMs(ms: number): string {
  return fixed(ms, ms < 1 ? 3 : 1);
}

export function doingColumns<T extends Doing>(): Column<T>[] {
  return [
    textColumn("Thread", ({ thread, tid }) => (tid === null ? thread : `${thread} ${tid}`), {
      leastWidth: 110,
    }),
    textColumn("State", (row) => row.state, {
      width: 84,
      show: (row, text) => [swatch(row.state), text],
    }),
    textColumn("Function", (row) => row.function, { leastWidth: 110, nameMargin: 0 }),
    textColumn("Reason", (row) => row.reason, { leastWidth: 110 }),
  ];
}

function columnsOf(rows: PathRow[]): Column<PathRow>[] {
  const most = longest(rows, ({ percent }) => percent / 100);
  const ofSum: Column<PathRow>[] = [
    numberColumn("Each ms", (row) => row.each_ms ?? null, fineMs, 78),
    numberColumn("Usual ms", (row) => row.usual_ms ?? null, fineMs, 80),
  ];
  return [
    { ...shareColumn<PathRow>("Share", (row) => row.percent / 100, most), width: 66 },
    numberColumn("ms", (row) => row.ms, fineMs, 76),
    ...ofSum.filter(({ value }) => rows.some((row) => value(row) !== null)),
    ...doingColumns<PathRow>(),
    ...(rows.some(({ lock }) => lock)
      ? [textColumn<PathRow>("Lock", (row) => row.lock, { leastWidth: 90 })]
      : []),
  ];
}

export function sentencesOf(path: CriticalPath): Child[] {
  const report = path.report();
  return report instanceof Refusal
    ? [h("p", "muted", sentence(report.message))]
    : report.headlines.map((line) => h("p", "sentence", line));
}

export class PathPanel {
  private readonly links = h("span", "links");
  private readonly words = h("div", "path-words");
  private readonly table: DataTable<PathRow>;
  readonly element: HTMLElement;

  /** `reveal` brings a thread's track into sight; without an id, the path's first. */
  constructor(private readonly reveal: (tid?: number) => void) {
    this.table = new DataTable<PathRow>({
      name: "path",
      noun: "stretches",
      unsearched: true,
      whenEmpty: "",
      choose: ({ tid }) => reveal(tid ?? undefined),
    });
    this.element = h(
      "section",
      "panel critical-path",
      h("h2", {}, h("span", "spread", "Critical path", this.links)),
      this.words,
      this.table.element,
    );
  }

  show(path: CriticalPath): void {
    const report = path.report();
    const isRefused = report instanceof Refusal;
    const rows = isRefused ? [] : report.rows<PathRow>("path");
    fill(
      this.links,
      path.threads().length > 0 && button("plain-link", "Go to its tracks", () => this.reveal()),
      link("Hide", { why: "off" }),
    );
    fill(this.words, ...sentencesOf(path), !isRefused && warningList(report.warnings));
    this.table.element.hidden = !rows.length;
    this.table.show(columnsOf(rows), rows);
  }
}
