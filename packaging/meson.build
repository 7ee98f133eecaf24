documentation = get_option('datadir') / 'doc/kerntide'
install_data('debian/copyright', '../CHANGELOG.md', '../README.md', install_dir: documentation)
install_subdir('../docs', install_dir: documentation)
subdir('systemd')

# The manual pages and completion come from the program's own account of its options, so a cross
# build needs a kerntide of the same version that runs here.
described = program
if meson.is_cross_build()
  described = find_program(
    'kerntide',
    native: true,
    required: false,
    version: '==' + meson.project_version(),
  )
  if not described.found()
    message('No native kerntide is on PATH, so the manual pages and completion are left out')
    subdir_done()
  endif
endif

python = find_program('python3', native: true)
generate = [python, '-B', meson.current_source_dir() / 'manual', described]

# Debian's zsh searches site-functions only under /usr/local.
is_debian_system = get_option('prefix') == '/usr' and import('fs').exists('/etc/debian_version')
zsh_folder = is_debian_system ? 'zsh/vendor-completions' : 'zsh/site-functions'

custom_target(
  'manual',
  output: ['man1', 'kerntide', '_kerntide'],
  command: [generate, '--installable', '@OUTDIR@', '--depfile', '@DEPFILE@'],
  depfile: 'manual.d',
  depend_files: files(
    'manual/__main__.py',
    'manual/commands.py',
    'manual/completion.bash',
    'manual/completion.py',
    'manual/completion.zsh',
    'manual/notes.py',
    'manual/pages.py',
    'manual/roff.py',
  ),
  install: true,
  install_dir: [
    get_option('mandir'),
    get_option('datadir') / 'bash-completion/completions',
    get_option('datadir') / zsh_folder,
  ],
)

run_target(
  'reference',
  command: [generate, '--reference', meson.project_source_root() / 'docs/reference.md'],
)
