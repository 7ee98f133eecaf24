core_sources += files(
  'folder.c',
  'join.c',
  'period_file.c',
  'period_output.c',
  'pruning.c',
  'rotator.c',
  'row_copier.c',
  'task_copier.c',
)
