// The C engine, as WebAssembly. src/viewer/viewer.h declares the C side.
/*! The engine holds parts of wasi-libc and musl (MIT and BSD licences, (C) their contributors) and of xxHash (BSD licence, (C) 2012-2020 Yann Collet). */
import { Answer } from "./answer";

/** A name without its dashes, and a value, as on the command line. */
export type Option = [name: string, value: string | number];

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): number;
  viewer_create(): number;
  viewer_add_trace(viewer: number, bytes: number, size: number): void;
  viewer_ask(viewer: number, words: number, size: number): number;
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();
const texts = new Map<number, string>();
/** A name that is not UTF-8 must go back to the engine as its original bytes. */
const originals = new Map<string, Uint8Array>();
let engine: Exports;
let viewer = 0;

export async function startEngine(bytes: ArrayBuffer): Promise<void> {
  const module = await WebAssembly.compile(bytes);
  // Every import is a stub that fails. The engine calls only the hint about huge pages.
  const imports: Record<string, Record<string, () => number>> = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    imports[from] = { ...imports[from], [name]: () => -1 };
  }
  engine = (await WebAssembly.instantiate(module, imports)).exports as unknown as Exports;
  engine._initialize();
  viewer = engine.viewer_create();
}

function allocate(size: number): number {
  const address = engine.malloc(size) >>> 0;
  if (!address) throw new Error("the browser has no more memory for it");
  return address;
}

/** Allocates room for the next trace. Returns a function that copies a piece of it there. */
export function addTrace(size: number): (piece: Uint8Array, offset: number) => void {
  const address = allocate(size);
  engine.viewer_add_trace(viewer, address, size);
  return (piece, offset) => new Uint8Array(engine.memory.buffer, address, size).set(piece, offset);
}

function textAt(address: number): string {
  let text = texts.get(address);
  if (text === undefined) {
    const rest = new Uint8Array(engine.memory.buffer, address);
    const bytes = rest.subarray(0, rest.indexOf(0));
    text = decoder.decode(bytes);
    texts.set(address, text);
    if (text.includes("\ufffd")) originals.set(text, bytes.slice());
  }
  return text;
}

/** Throws a `Refusal` where the command line would give an error. */
export function ask(question: string, options: Option[] = []): Answer {
  const words = [question, ...options.flat()].map(
    (word) => originals.get(String(word)) ?? encoder.encode(String(word).replaceAll("\0", "")),
  );
  const size = words.reduce((total, word) => total + word.length + 1, 0);
  const address = allocate(size);
  const room = new Uint8Array(engine.memory.buffer, address, size).fill(0);
  let at = 0;
  for (const word of words) {
    room.set(word, at);
    at += word.length + 1;
  }
  const packed = engine.viewer_ask(viewer, address, size) >>> 0;
  const { buffer } = engine.memory;
  const [length] = new Float64Array(buffer, packed, 1);
  return new Answer(new Float64Array(buffer, packed, length).slice(), textAt);
}

/** For the questions that take a list of names. */
export function named(names: string[]): Option[] {
  return names.map((name) => ["name", name]);
}
