core_sources += files(
  'descriptor_passing.c',
  'disk_cache.c',
  'file.c',
  'huge_pages.c',
  'saved_text.c',
  'sudo.c',
  'temporary_file.c',
  'thread_pool.c',
)
