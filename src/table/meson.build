engine_sources += files(
  'row_cursor.c',
  'table.c',
)
