unit = configure_file(
  input: 'kerntide.service.in',
  output: 'kerntide.service',
  configuration: {'BINDIR': get_option('prefix') / get_option('bindir')},
)
# systemd looks under lib, whatever the folder of libraries is.
install_data(unit, install_dir: 'lib/systemd/system')
