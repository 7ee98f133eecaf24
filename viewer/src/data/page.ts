// Unpacks what src/render/page/ wrote into this document, and starts the engine on it.
import type { Row } from "../engine/answer";
import { addTrace, startEngine } from "../engine/engine";
import { lazy } from "./lazy";

/** The blocks from `first` to `end`, which unpack to `size` bytes. */
interface Part {
  size: number;
  first: number;
  end: number;
}

interface Manifest {
  traces: Record<"trace" | "accounts" | "code", Part>[];
  comparison: Part | null;
}

/** What a command prints with --format json. */
export interface StoredAnswer {
  tables: Record<string, Row[] | undefined>;
  warnings: string[];
}

export interface StoredTrace {
  accounts(): StoredAnswer;
  code(): unknown;
}

export const stored: { traces: StoredTrace[]; comparison?: () => StoredAnswer } = { traces: [] };

/** The element is removed, as it may hold tens of megabytes. */
function takeText(id: string): string {
  const element = document.getElementById(id);
  if (!element?.textContent) throw new Error(`the page lacks ${id}`);
  element.remove();
  return element.textContent;
}

function unpack(id: string, format: CompressionFormat): Promise<ArrayBuffer> {
  const binary = atob(takeText(id));
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const { readable, writable } = new DecompressionStream(format);
  const writer = writable.getWriter();
  // A failure also rejects the readable side, and is reported there.
  Promise.all([writer.write(packed), writer.close()]).catch(() => {});
  return new Response(readable).arrayBuffer();
}

async function readPart(part: Part, put: (piece: Uint8Array, at: number) => void): Promise<void> {
  let size = 0;
  for (let block = part.first; block < part.end; block++) {
    const piece = new Uint8Array(await unpack(`block${block}`, "gzip"));
    put(piece, size);
    size += piece.length;
  }
  if (size !== part.size) throw new Error("a part of the page has the wrong size");
}

/** The JSON is parsed on first use. */
async function readJson<T>(part: Part): Promise<() => T> {
  const bytes = new Uint8Array(part.size);
  await readPart(part, (piece, at) => bytes.set(piece, at));
  return lazy(() => JSON.parse(new TextDecoder().decode(bytes)) as T);
}

export async function openPage(): Promise<void> {
  const manifest = JSON.parse(takeText("manifest")) as Manifest;
  await startEngine(await unpack("engine", "gzip"));
  for (const { trace, accounts, code } of manifest.traces) {
    await readPart(trace, addTrace(trace.size));
    stored.traces.push({ accounts: await readJson(accounts), code: await readJson(code) });
  }
  if (manifest.comparison) stored.comparison = await readJson(manifest.comparison);
}
