# The engine as WebAssembly. wasi-sdk's compiler has the first name.
wasm_compiler = [
  find_program('wasm-cc').full_path(),
  find_program('wasm32-wasi-clang', 'clang', native: true).full_path(),
]
wasm_generator = generator(
  find_program('wasm-cc'),
  output: '@PLAINNAME@.o',
  depfile: '@PLAINNAME@.d',
  arguments: [wasm_compiler[1], '-MMD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
  + (get_option('werror') ? ['-Werror'] : []),
)
wasm_engine = custom_target(
  'engine.o',
  input: wasm_generator.process(engine_sources, preserve_path_from: meson.project_source_root()),
  output: 'engine.o',
  command: [wasm_compiler, '-nostdlib', '-Wl,--relocatable,--no-entry', '@INPUT@', '-o', '@OUTPUT@'],
)

exports = []
foreach name : ['malloc', 'viewer_create', 'viewer_add_trace', 'viewer_ask']
  exports += '-Wl,--export=' + name
endforeach
page_engine = custom_target(
  'page.wasm',
  input: wasm_engine,
  output: 'page.wasm',
  command: [wasm_compiler, '-mexec-model=reactor', '-s', exports, '@INPUT@', '-o', '@OUTPUT@'],
)

# Bundles the viewer and turns it into C, so that the program needs no file beside it.
viewer_source = custom_target(
  'viewer',
  input: ['src/main.ts', 'style/main.css', page_engine],
  output: 'viewer.c',
  depfile: 'viewer.d',
  command: [
    find_program('embed'),
    find_program('esbuild', native: true),
    '@INPUT@',
    '@OUTPUT@',
    '@DEPFILE@',
  ],
)
