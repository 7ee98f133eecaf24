executable(
  'file-reader',
  'file_reader.c',
  include_directories: '../../include',
  link_with: sdk.get_shared_lib(),
)

executable(
  'warehouse',
  'warehouse.c',
  include_directories: '../../include',
  link_with: sdk.get_shared_lib(),
  dependencies: dependency('threads'),
)
