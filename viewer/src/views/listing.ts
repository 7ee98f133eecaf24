// One function's source lines and instructions, with the samples that fell on each.
import type { CodeListing, Instruction, Line } from "../data/code";
import type { Option } from "../engine/engine";
import { EVERY_SOURCE, ONE_SOURCE, type Selection } from "../selection";
import { state } from "../state";
import { type Column, leastWidthOf, longest, textColumn } from "../ui/columns";
import { panel, pathText } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { baseName, counted, percent, sentence } from "../ui/format";
import { foldedAlone } from "../ui/names";
import { DataTable } from "../ui/table";
import { type Figures, SampleTable } from "./sample_table";
import type { Part } from "./view";

// In pixels: of a character of code, of one of other text, and of what a cell has around it.
const CODE_WIDTH = 7.3;
const TEXT_WIDTH = 7;
const PADDING = 24;
const MAX_PLACE_WIDTH = 190;
const MIN_INSTRUCTIONS_WIDTH = 480;

function sourceOf(line: Line): string | null {
  return (
    line.source?.replace(
      /([^\t]*)\t/g,
      (_, before: string) => before + " ".repeat(8 - (before.length % 8)),
    ) ?? null
  );
}

function placeOf({ path, number }: Line): string {
  return path ? `${baseName(path)}:${number}` : "[unknown]";
}

/** The file's name may be truncated, but the line number never is. */
function placeColumn({ lines }: CodeListing, hasSource: boolean): Column<Line> {
  const width = PADDING + TEXT_WIDTH * longest(lines, (line) => placeOf(line).length);
  return textColumn("Line", placeOf, {
    width: hasSource ? Math.min(MAX_PLACE_WIDTH, width) : undefined,
    className: "muted",
    show: ({ path, number }, text) => (path ? pathText(text, `${path}:${number}`) : text),
  });
}

function codeColumn<T>(title: string, rows: T[], text: (row: T) => string | null): Column<T> {
  const leastWidth = PADDING + CODE_WIDTH * longest(rows, (row) => text(row)?.length ?? 0);
  return textColumn(title, text, {
    className: "code",
    leastWidth: Math.max(120, Math.ceil(leastWidth)),
  });
}

/** The name of the function that it jumps to or calls is folded to fit. */
function showInstruction(_: Instruction, text: string, room: number): Child {
  const [, before, name] = /^([^<]*<)(.+)>$/.exec(text) ?? [];
  const characters = Math.floor(room / CODE_WIDTH) - (before?.length ?? 0) - 1;
  if (!name || name.length <= characters || !/::|</.test(name)) return text;
  return h("span", { "data-whole": text }, `${before}${foldedAlone(name)(characters)}>`);
}

function adviceOnLines({ lines, problems, whyNoLines }: CodeListing): string {
  if (!lines.some((line) => line.path)) return sentence(whyNoLines);
  if (problems.length) return problems.map(sentence).join(" ");
  return lines.every((line) => line.source === null)
    ? "For the source text, give kerntide view --embed-source or --source-dir DIR."
    : "";
}

function adviceOnInstructions({ instructions, isWhole, whyNoInstructions }: CodeListing): string {
  if (!instructions.some(({ text }) => text)) return sentence(whyNoInstructions);
  return isWhole ? "" : "Only the sampled instructions; kerntide annotate shows them all.";
}

function advice(text: string): Child {
  return text && h("p", "advice", text);
}

const lineKey = ({ path, number }: Line): string => (path ? `${path}:${number}` : "");
const instructionKey = ({ address }: Instruction): string => address;

function samplesIn(
  selection: Selection,
  listing: CodeListing,
  key: "line" | "bucket",
): SampleTable {
  const rowsBy = (keys: string): Figures[] => {
    const options: Option[] = [
      ["by", keys],
      ["module", listing.module],
      ["function", listing.name],
    ];
    return selection.ask("code", EVERY_SOURCE, options).rows("samples");
  };
  const keyOf = ({ bucket, file, line }: Figures): string =>
    key === "bucket" ? String(bucket) : file ? `${file}:${String(line).split(":").pop()}` : "";
  return new SampleTable(
    selection,
    rowsBy(key),
    keyOf,
    state.get("perCpu") ? rowsBy(`${key},cpu`) : [],
  );
}

/** Beside source text, a share and a count are enough. */
function figureColumns<T>(
  samples: SampleTable,
  keyOf: (row: T) => string,
  keepsTime: boolean,
): Column<T>[] {
  return samples
    .columns(keyOf)
    .filter(({ title }) => keepsTime || title !== "ms")
    .map((column) => ({
      ...column,
      spare: undefined,
      width: column.title === "Share" ? 72 : column.width,
    }));
}

export function listingPane(listing: CodeListing): Part {
  const { lines, instructions } = listing;
  const isChosen = (line: Line): boolean => line.id === state.get("line");
  const followsGap = new Set(
    lines.filter(
      (line, i) => i && (lines[i - 1].path !== line.path || lines[i - 1].number + 1 < line.number),
    ),
  );
  let byInstruction: SampleTable | undefined;
  const lineTable = new DataTable<Line>({
    name: "lines",
    noun: "lines",
    followsCursor: true,
    isChosen,
    rowClass: (line) => (followsGap.has(line) ? "after-gap" : ""),
    choose(line) {
      state.adjust({ line: line.id });
      revealHottestOf(line);
    },
  });
  const instructionTable = new DataTable<Instruction>({
    name: "instructions",
    noun: "instructions",
    followsCursor: true,
    isChosen: ({ line }) => isChosen(line),
    choose({ line }) {
      state.adjust({ line: line.id });
      lineTable.reveal((own) => own === line);
    },
  });

  function hottest<T>(
    rows: T[],
    samples: SampleTable | undefined,
    keyOf: (row: T) => string,
  ): T | undefined {
    const weightOf = (row: T): number => samples?.figures(keyOf(row))?.value ?? 0;
    const most = longest(rows, weightOf);
    return rows.find((row) => weightOf(row) === most);
  }

  function revealHottestOf(line: Line | undefined): void {
    const wanted = hottest(
      instructions.filter((own) => own.line === line),
      byInstruction,
      instructionKey,
    );
    instructionTable.reveal((own) => own === wanted);
  }

  const hasSource = lines.some((line) => line.source !== null);
  const summary = h("span", "muted");
  const element = h(
    "div",
    "split listing",
    panel(h("span", {}, "Lines ", summary), lineTable.element, advice(adviceOnLines(listing))),
    panel("Instructions", instructionTable.element, advice(adviceOnInstructions(listing))),
  );
  return {
    element,
    update(selection) {
      const isFirst = !byInstruction;
      const byLine = samplesIn(selection, listing, "line");
      byInstruction = samplesIn(selection, listing, "bucket");
      const own = selection
        .ask("code", ONE_SOURCE, [
          ["by", "function"],
          ["module", listing.module],
          ["function", listing.name],
        ])
        .record<Figures>("samples");
      const [whole] = selection.ask("selection", ONE_SOURCE).numbers("selection", "value");
      fill(
        summary,
        `${counted(own?.samples ?? 0, "sample")}, ${percent((own?.value ?? 0) / whole || 0)} of all`,
      );
      const lineColumns = [
        ...figureColumns(byLine, lineKey, !hasSource),
        placeColumn(listing, hasSource),
        ...(hasSource ? [codeColumn("Source", lines, sourceOf)] : []),
      ];
      // The source is not cut, so where it needs the width, the instructions go below it.
      const needed = leastWidthOf(lineColumns) + PADDING;
      element.style.setProperty("--lines-width", `${needed}px`);
      element.classList.toggle(
        "stacked",
        byLine.hasMoreColumns || needed + MIN_INSTRUCTIONS_WIDTH > element.clientWidth,
      );
      lineTable.show(lineColumns, lines);
      const addressWidth =
        PADDING + CODE_WIDTH * longest(instructions, ({ address }) => address.length);
      instructionTable.show(
        [
          ...figureColumns(byInstruction, instructionKey, false),
          textColumn("Address", instructionKey, {
            width: Math.max(88, Math.ceil(addressWidth)),
            className: "code muted",
          }),
          textColumn<Instruction>("Instruction", ({ text }) => text, {
            className: "code",
            leastWidth: 200,
            show: showInstruction,
          }),
        ],
        instructions,
      );
      if (!isFirst) return;
      const line = state.get("line") ? lines.find(isChosen) : hottest(lines, byLine, lineKey);
      lineTable.reveal((each) => each === line);
      revealHottestOf(line);
    },
  };
}
