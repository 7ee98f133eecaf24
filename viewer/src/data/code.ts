// The listings of the functions that samples landed in, as src/render/page/code.c wrote them.
import { memoized } from "./lazy";
import { stored } from "./page";
import type { Trace } from "./trace";

const CONTEXT_LINES = 3;

/** `step` is the distance from the previous instruction. Files are numbered from 1. */
type StoredInstruction = [step: number, text: string | null, file?: number, line?: number];

interface StoredCode {
  functions: [module: number, name: string, isWhole: boolean, start: string, StoredInstruction[]][];
  lines: [file: number, line: number, text: string][];
  modules: [name: string, whyNoLines: string, whyNoInstructions: string][];
  files: [path: string, problem: string | null][];
}

export interface Line {
  /** The file's number and the line, as FILE:LINE. */
  id: string;
  path: string;
  number: number;
  /** Null if the page lacks the line's text. */
  source: string | null;
}

export interface Instruction {
  address: string;
  text: string | null;
  line: Line;
}

export interface CodeListing {
  module: string;
  name: string;
  /** Whether the listing has all the instructions, and not only those that were sampled. */
  isWhole: boolean;
  instructions: Instruction[];
  /** Sorted by file and then by number, starting with the first instruction's file. */
  lines: Line[];
  whyNoLines: string;
  whyNoInstructions: string;
  /** Why the text is missing, for each source file that was looked for. */
  problems: string[];
}

function codeOf({ index }: Trace): StoredCode {
  return stored.traces[index].code() as StoredCode;
}

const sourcesOf = memoized(
  (trace: Trace) =>
    new Map(codeOf(trace).lines.map(([file, line, text]) => [`${file}:${line}`, text])),
);

/** The modules in which a function of that name was sampled. */
export function modulesWithCode(trace: Trace, name: string): string[] {
  const { functions, modules } = codeOf(trace);
  return [...new Set(functions.filter((own) => own[1] === name).map(([id]) => modules[id][0]))];
}

function linesOf(trace: Trace, instructions: StoredInstruction[]): Map<string, Line> {
  const sources = sourcesOf(trace);
  const files = new Map<number, Set<number>>();
  for (const [, , file = 0, line = 0] of instructions) {
    const numbers = files.get(file) ?? new Set();
    files.set(file, numbers.add(line));
    for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) {
      if (sources.has(`${file}:${near}`)) numbers.add(near);
    }
  }
  const lines = new Map<string, Line>();
  for (const [file, numbers] of files) {
    const path = codeOf(trace).files[file - 1]?.[0] ?? "";
    for (const number of [...numbers].sort((a, b) => a - b)) {
      const id = `${file}:${number}`;
      lines.set(id, { id, path, number, source: sources.get(id) ?? null });
    }
  }
  return lines;
}

/** Functions of one name in one module are merged, as in a report. */
export function listingOf(trace: Trace, module: string, name: string): CodeListing | undefined {
  const { functions, modules, files } = codeOf(trace);
  const own = functions.filter(([id, ownName]) => ownName === name && modules[id][0] === module);
  if (!own.length) return undefined;
  const instructions = own.flatMap((each) => each[4]);
  const addresses = own.flatMap(([, , , start, steps]) => {
    let address = BigInt(start);
    return steps.map(([step]) => {
      address += BigInt(step);
      return `0x${address.toString(16)}`;
    });
  });
  const lines = linesOf(trace, instructions);
  const [, whyNoLines, whyNoInstructions] = modules[own[0][0]];
  const used = new Set(instructions.map(([, , file = 0]) => file));
  return {
    module,
    name,
    isWhole: own.every((each) => each[2]),
    instructions: instructions.map(([, text, file = 0, line = 0], index) => ({
      address: addresses[index],
      text,
      line: lines.get(`${file}:${line}`) as Line,
    })),
    lines: [...lines.values()],
    whyNoLines,
    whyNoInstructions,
    problems: [...used].flatMap((file) => files[file - 1]?.[1] ?? []),
  };
}
