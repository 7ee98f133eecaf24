core_sources += files(
  'address.c',
  'exposition.c',
  'http.c',
  'metric_name.c',
)
