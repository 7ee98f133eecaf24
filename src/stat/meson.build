core_sources += files(
  'groups.c',
  'measurement.c',
  'readings.c',
  'report.c',
  'requested_events.c',
  'run.c',
  'runs.c',
  'topdown_report.c',
  'warnings.c',
)
