executable('answers', 'answers.c', dependencies: core)

# These are built by scripts/build-wasm. The second exports every function of the engine, and so
# keeps it whether or not anything calls it.
custom_target(
  'answers.wasm',
  input: [wasm_engine, wasm_generator.process('answers.c')],
  output: 'answers.wasm',
  command: [wasm_compiler, '@INPUT@', '-o', '@OUTPUT@'],
)
custom_target(
  'engine.wasm',
  input: wasm_engine,
  output: 'engine.wasm',
  command: [wasm_compiler, '-mexec-model=reactor', '-Wl,--export-dynamic', '@INPUT@', '-o', '@OUTPUT@'],
)
