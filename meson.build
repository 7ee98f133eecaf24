project(
  'kerntide',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: [
    'c_std=gnu11',
    'buildtype=debugoptimized',
    'warning_level=2',
  ],
)

compiler = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DKERNTIDE_VERSION="@0@"'.format(meson.project_version()),
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  '-Wwrite-strings',
  # Callbacks share a signature, and a struct's unmentioned members are zero on purpose.
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  '-fstack-protector-strong',
  language: 'c',
)

libraries = [
  dependency('expat', version: '>= 2.4'),
  dependency('jansson'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libseccomp'),
  dependency('libtraceevent', version: '>= 1.3', include_type: 'system'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('minizip', include_type: 'system'),
  dependency('threads'),
  dependency('xlsxwriter'),
  compiler.find_library('m'),
  # Older releases have no file for pkg-config.
  compiler.find_library('deflate', has_headers: 'libdeflate.h'),
  compiler.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  declare_dependency(link_args: '-Wl,--wrap=xmalloc,--wrap=xrealloc'), # See binary/demangle/d.c.
  compiler.find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
]

# These are loaded on request, so the build needs only their headers.
foreach header : [
  'bpf/libbpf.h',
  'curl/curl.h',
  'curses.h',
  'histedit.h',
  'libfwnt.h',
  'sqlite3ext.h',
  'uchardet/uchardet.h',
  'zip.h',
]
  compiler.has_header(header, required: true)
endforeach

# Outside /usr, a program that is linked as pkg-config says is told where the libraries are.
rpath = get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,${runtimedir}']

subdir('sdk')
subdir('src')
subdir('src/consumer')
subdir('viewer')

program = executable('kerntide', cli_sources, viewer_source, dependencies: core, install: true)

subdir('packaging')
subdir('examples/edu')
subdir('examples/events')
subdir('examples/tutorial')
subdir('fuzz')
subdir('tests/lab')
subdir('tests/unit')
subdir('tests/wasm')
