# Each folder adds its files to one of these.
engine_sources = [] # They need no operating system, and are built as WebAssembly too.
core_sources = [] # All but the command line.
cli_sources = []

subdir('base')
subdir('table')
subdir('trace')
subdir('model')
subdir('select')
subdir('analysis')
subdir('tables')
subdir('viewer')
subdir('os')
subdir('trace_writer')
subdir('trace_file')
subdir('binary')
subdir('system')
subdir('counters')
subdir('pmu')
subdir('plan')
subdir('capture')
subdir('import')
subdir('extract')
subdir('annotate')
subdir('sql')
subdir('rotation')
subdir('session')
subdir('stat')
subdir('render')
subdir('serve')
subdir('cli')
core_sources += engine_sources

bpf_folders = {
  'copier': 'capture/copier',
  'probed_copier': 'capture/copier',
  'path_probe': 'capture/collectors/kernel',
  'lock_probe': 'capture/collectors/kernel',
  'process_probe': 'capture/collectors/kernel',
  'wait_probe': 'capture/collectors/kernel',
  'timing': 'capture/functions',
}
foreach name, folder : bpf_folders
  core_sources += custom_target(
    name,
    input: folder / name + '.bpf.c',
    output: name + '_object.c',
    depfile: name + '_object.d',
    command: [
      find_program('embed-bpf'),
      find_program('clang', native: true),
      '@INPUT@',
      '@OUTPUT@',
      '@DEPFILE@',
    ],
  )
endforeach

includes = include_directories('.', '..', '../include')
# libkerntide-trace takes from it only the objects that it needs.
core_library = static_library(
  'core',
  core_sources,
  include_directories: includes,
  dependencies: libraries,
  gnu_symbol_visibility: 'hidden',
)

core = declare_dependency(
  link_with: core_library,
  include_directories: includes,
  dependencies: libraries,
)
