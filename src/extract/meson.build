core_sources += files(
  'code.c',
  'definitions.c',
  'events.c',
  'extract.c',
  'rows.c',
)
