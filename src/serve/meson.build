core_sources += files(
  '../render/container_name.c',
  'address.c',
  'exposition.c',
  'http.c',
  'http_library.c',
  'http_request.c',
  'metric_name.c',
  'own_processes.c',
  'profile.c',
  'reply.c',
  'session_metrics.c',
  'session_site.c',
  'token.c',
  'transient_file.c',
  'worker.c',
)

cli_sources += files('../cli/listen/options.c', '../cli/listen/server_process.c')
