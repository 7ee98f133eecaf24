core_sources += files(
  'input_file.c',
  'name_claim.c',
  'output_file.c',
  'threads.c',
)
