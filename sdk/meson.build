version_script = meson.current_source_dir() / 'libkerntide.map'

# Bound at load, because lazy binding would run on a signal handler's small stack. Never unloaded,
# because the sites of other libraries point into its memory. Laid out to take few page faults.
sdk = both_libraries(
  'kerntide',
  'announcement.c',
  'catalog.c',
  'counters.c',
  'huge_pages.c',
  'probe_dump.c',
  'probe_thread.c',
  'probes.c',
  'process.c',
  'rings.c',
  'segments.c',
  'sessions.c',
  'sites.c',
  'write.c',
  include_directories: include_directories('..', '../include'),
  implicit_include_directories: false,
  c_args: '-fno-plt',
  link_args: [
    '-Wl,--version-script=' + version_script,
    '-Wl,-z,now,-z,nodelete,-z,noseparate-code',
  ],
  link_depends: version_script,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

install_headers(
  '../include/kerntide/counter.h',
  '../include/kerntide/event.h',
  '../include/kerntide/probe.h',
  subdir: 'kerntide',
)
install_subdir('../include/kerntide/detail', install_dir: get_option('includedir') / 'kerntide')

# The runtimes that drivers compile for themselves. They get their own copy of the headers, as a
# kernel's build must not search a folder that has the C library's too.
install_subdir('../kernel', install_dir: get_option('datadir') / 'kerntide')
kernel_folder = get_option('datadir') / 'kerntide/kernel'
install_subdir('../include', install_dir: kernel_folder)

import('pkgconfig').generate(
  name: 'kerntide',
  description: 'Events, probes and counters for kerntide to read',
  libraries: [sdk.get_shared_lib(), rpath],
  variables: {'runtimedir': '${libdir}', 'kerneldir': '${prefix}' / kernel_folder},
  uninstalled_variables: {'runtimedir': meson.current_build_dir()},
)
