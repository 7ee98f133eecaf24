// Runs a WebAssembly program on standard input and output, with what the engine needs of its host.
// It is given no files, arguments or environment.
const { spawnSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { WASI } = require("node:wasi");

const ZSTD_ERROR = -1;

function decompress(_context, target, capacity, source, size) {
  const memory = new Uint8Array(instance.exports.memory.buffer);
  const input = memory.subarray(source, source + size);
  const { status, stdout } = spawnSync("zstd", ["-dc"], { input, maxBuffer: Infinity });
  if (status !== 0 || stdout.length > capacity) return ZSTD_ERROR;
  memory.set(stdout, target);
  return stdout.length;
}

const wasi = new WASI({ version: "preview1", returnOnExit: true });
const instance = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(process.argv[2])), {
  wasi_snapshot_preview1: wasi.wasiImport,
  env: {
    ZSTD_createDCtx: () => 1,
    ZSTD_decompressDCtx: decompress,
    ZSTD_freeDCtx: () => 0,
    prefer_huge_pages: () => {},
  },
});
process.exitCode = wasi.start(instance);
