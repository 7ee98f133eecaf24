trace_version_script = meson.current_source_dir() / 'libkerntide-trace.map'

trace_library = shared_library(
  'kerntide-trace',
  'counters.c',
  'errors.c',
  'event.c',
  'trace.c',
  include_directories: includes,
  implicit_include_directories: false,
  link_with: core_library,
  c_args: '-fno-semantic-interposition',
  link_args: '-Wl,--version-script=' + trace_version_script,
  link_depends: trace_version_script,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

install_headers('../../include/kerntide/trace.h', subdir: 'kerntide')

import('pkgconfig').generate(
  name: 'kerntide-trace',
  description: 'Read kerntide\'s traces, sessions and performance counters',
  libraries: [trace_library, rpath],
  variables: {'runtimedir': '${libdir}'},
  uninstalled_variables: {'runtimedir': meson.current_build_dir()},
)

foreach example : ['counters', 'events']
  executable(
    'read-' + example,
    '../../examples/read_@0@.c'.format(example),
    include_directories: include_directories('../../include'),
    implicit_include_directories: false,
    link_with: trace_library,
  )
endforeach
