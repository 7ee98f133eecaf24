cli_sources += files(
  'browser.c',
  'listing.c',
  'packet.c',
  'sampler.c',
  'sampler_process.c',
  'screen.c',
  'tables.c',
  'terminal.c',
  'top.c',
  'view.c',
)
