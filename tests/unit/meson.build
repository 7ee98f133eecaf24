cmocka = dependency('cmocka', required: false)
if not cmocka.found()
  warning('cmocka is missing, so the unit tests are left out; install libcmocka-dev to run them')
  subdir_done()
endif

support = static_library(
  'test_support',
  'support/harness.c',
  'support/known_profile.c',
  'support/memory_trace.c',
  dependencies: [core, cmocka],
  build_by_default: false,
)

layers = {
  'base': files(
    'os/test_cadence.c',
    'os/test_disk_cache.c',
    'base/test_cursor.c',
    'base/test_folded_name.c',
    'base/test_id_map.c',
    'base/test_name_pattern.c',
    'base/test_parse.c',
    'base/test_radix_sort.c',
    'base/test_range_map.c',
    'base/test_ranks.c',
    'base/test_suggest.c',
  ),
  'trace': files(
    'trace/test_activity_pairing.c',
    'trace/test_circular.c',
    'trace/test_compatibility.c',
    'trace/test_damage.c',
    'trace/test_event_run.c',
    'trace/test_events.c',
    'trace/test_forgetting_tasks.c',
    'trace/test_kernel_names.c',
    'trace/test_round_trip.c',
    'trace/test_size_limit.c',
  ),
  'binary': files(
    'binary/aarch64/test_libc.c',
    'binary/aarch64/test_unwind.c',
    'binary/test_demangle.c',
    'binary/test_kallsyms.c',
    'binary/test_pdb_unit.c',
    'binary/test_perf_map.c',
    'binary/test_symbol_table.c',
    'binary/unwind/test_expression.c',
    'binary/unwind/test_plain_cfi.c',
    'binary/unwind/test_step.c',
    'binary/unwind/test_walk.c',
    'binary/x86_64/test_infer_rule.c',
  ),
  'system': files(
    'counters/test_formulas.c',
    'counters/test_objects.c',
    'counters/test_path.c',
    'counters/test_query.c',
    'pmu/fake_machine.c',
    'pmu/test_claims.c',
    'pmu/test_definitions.c',
    'pmu/test_event_files.c',
    'pmu/test_fit.c',
    'pmu/test_names.c',
    'system/test_machine.c',
  ),
  'capture': files(
    'capture/test_copies.c',
    'capture/test_cycle_time.c',
    'capture/test_accounting.c',
    'capture/test_nesting.c',
    'capture/test_preparation.c',
    'capture/test_provider_guid.c',
    'capture/test_queue.c',
    'capture/test_retention.c',
    'capture/test_ring.c',
    'capture/test_stack_leaf.c',
    'capture/test_stack_tops.c',
    'capture/test_unwinders.c',
  ),
  'model': files(
    'model/test_clock_time.c',
    'model/test_conditions.c',
    'model/test_event_feed.c',
    'model/test_model.c',
    'model/test_source_tallies.c',
    'model/test_timeline.c',
    'model/test_unsampled_time.c',
  ),
  'analysis': files(
    'analysis/compare/test_portable_names.c',
    'analysis/compare/test_versus.c',
    'analysis/test_call_tree.c',
    'analysis/test_group.c',
    'analysis/test_pmc_tables.c',
    'analysis/test_pmu_ratios.c',
  ),
  'session': files(
    # Not in base, which also runs under qemu-user. That emulator itself leaks a second descriptor.
    'os/test_descriptor_passing.c',
    'session/test_crossing.c',
    'session/test_live_activities.c',
  ),
  'render': files(
    'render/test_escape.c',
    'render/test_figures.c',
    'render/test_formats.c',
    'render/test_sheet_limit.c',
    'render/test_values.c',
    'render/test_sheet_names.c',
  ),
  'serve': files('serve/test_metric_name.c'),
}

foreach layer, sources : layers
  test(
    layer,
    executable(
      'test_' + layer,
      sources,
      link_with: support,
      dependencies: [core, cmocka],
      build_by_default: false,
    ),
    suite: 'unit',
    env: {'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1'},
    timeout: 120,
  )
endforeach
