// node ask_page.js (clock | cpu) PAGE.html QUESTION...
//
// Starts the engine that a page holds on the page's trace, and asks it each question, which is words
// with spaces between. It prints the milliseconds of each answer as JSON. A refusal is a failure.
const { readFileSync } = require("node:fs");
const { gunzipSync } = require("node:zlib");

const [measure, path, ...questions] = process.argv.slice(2);
const page = readFileSync(path, "latin1");

function element(id) {
  const start = page.indexOf(`id="${id}">`) + `id="${id}">`.length;
  return page.slice(start, page.indexOf("<", start));
}

const unpack = (id) => gunzipSync(Buffer.from(element(id), "base64"));
const compiled = new WebAssembly.Module(unpack("engine"));
const imports = {};
for (const { module: from, name } of WebAssembly.Module.imports(compiled)) {
  imports[from] = { ...imports[from], [name]: () => -1 };
}
const engine = new WebAssembly.Instance(compiled, imports).exports;

function copyIn(bytes) {
  const address = engine.malloc(bytes.length) >>> 0;
  new Uint8Array(engine.memory.buffer).set(bytes, address);
  return [address, bytes.length];
}

engine._initialize();
const viewer = engine.viewer_create();
const { first, end } = JSON.parse(element("manifest")).traces[0].trace;
const blocks = Array.from({ length: end - first }, (_, i) => unpack(`block${first + i}`));
engine.viewer_add_trace(viewer, ...copyIn(Buffer.concat(blocks)));

// For `cpu`, the thread's waits for a CPU are taken off the clock. The process's CPU time would
// include the threads that compile the engine meanwhile.
function nowMs() {
  if (measure === "clock") return performance.now();
  const [, waitedNs] = readFileSync("/proc/thread-self/schedstat", "latin1").split(" ");
  return performance.now() - waitedNs / 1e6;
}

function time(question) {
  const words = copyIn(Buffer.from(`${question.replaceAll(" ", "\0")}\0`));
  const start = nowMs();
  const answer = engine.viewer_ask(viewer, ...words) >>> 0;
  const ms = nowMs() - start;
  const [, refusal] = new Float64Array(engine.memory.buffer, answer, 2);
  if (Number.isNaN(refusal)) return ms;
  const text = Buffer.from(engine.memory.buffer, refusal);
  throw new Error(`${question}: ${text.subarray(0, text.indexOf(0))}`);
}

console.log(JSON.stringify(questions.map(time)));
