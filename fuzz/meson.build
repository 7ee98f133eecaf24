# Only the build that scripts/fuzz sets up can link these. Others just describe them to clang-tidy.
harness = static_library('fuzz_harness', 'harness.c', dependencies: core, build_by_default: false)

targets = {
  'counter_log': [],
  'counter_path': [],
  'debug_links': [],
  'demangle': [],
  'embedded_elf': [],
  'etl': [],
  'event_list': [],
  'go_tables': [],
  'jitdump': [],
  'pdb': ['windows_questions.c'],
  'pe': ['windows_questions.c'],
  'perf_data': [],
  'perf_map': [],
  'probing': [],
  'profile': [],
  'provider_memory': [],
  'python_frames': [],
  'trace': ['page_questions.c', 'questions.c', viewer_source],
  'unwind': [],
}
more_link_args = {'trace': ['-Wl,--wrap=trace_reader_id_is_plausible']}

foreach name, more_sources : targets
  executable(
    name,
    'targets' / name + '.c',
    more_sources,
    link_with: harness,
    link_args: ['-fsanitize=fuzzer'] + more_link_args.get(name, []),
    dependencies: core,
    build_by_default: false,
  )
endforeach
