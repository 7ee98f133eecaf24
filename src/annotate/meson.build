core_sources += files(
  'annotate.c',
  'code_reader.c',
  'function_code.c',
  'listing.c',
  'script_function.c',
  'source_text.c',
  'source_version.c',
)
