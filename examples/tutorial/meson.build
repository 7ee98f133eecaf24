executable(
  'bookshop',
  'bookshop.c',
  include_directories: '../../include',
  link_with: sdk.get_shared_lib(),
)
executable('price_server', 'price_server.c', dependencies: dependency('threads'))
