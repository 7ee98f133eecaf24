# Compiling in the guest is too slow, so the programs that the lab tests run are built here.
foreach source : [
  '../programs/alternating.c',
  '../programs/busy.c',
  '../programs/clockwork.c',
  '../programs/fault_burst.c',
  '../programs/kernel_work.c',
  '../programs/paths/contended.c',
  '../programs/shares.c',
  '../programs/short_lives.c',
  '../programs/short_threads.c',
  '../programs/stack_shapes.c',
  '../programs/timed.c',
  '../programs/waiting.c',
  'programs/bpf_spin.c',
]
  executable(
    source.split('/')[-1].split('.')[0],
    source,
    include_directories: '../programs',
    c_args: ['-Wno-missing-prototypes', '-fno-optimize-sibling-calls', '-fno-stack-clash-protection'],
    dependencies: dependency('threads'),
    install: false,
  )
endforeach

# Static, so that a copy runs anywhere.
foreach name : ['lives', 'rounds']
  executable(
    name,
    '../programs/providers' / name + '.c',
    include_directories: '../../include',
    link_with: sdk.get_static_lib(),
    install: false,
  )
endforeach

executable(
  'counter-reader',
  '../programs/counters/reader.c',
  include_directories: '../../include',
  link_with: trace_library,
  install: false,
)

shared_module(
  'mock-pmu',
  '../programs/mock_pmu/drivers.c',
  '../programs/mock_pmu/preload.c',
  name_prefix: '',
  c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'],
  gnu_symbol_visibility: 'default',
  install: false,
)

if host_machine.cpu_family() == 'x86_64'
  executable('tsc-khz', 'programs/tsc_khz.c', install: false)
elif host_machine.cpu_family() == 'aarch64'
  executable('lab-agent', 'guest/agent.c', install: false)
  # Static, so that little runs before main.
  foreach name : ['counted', 'counted_shares', 'hold_counters', 'metronome']
    executable(
      name,
      'arm64/programs' / name + '.c',
      include_directories: '../programs',
      c_args: ['-Wno-missing-prototypes', '-fno-optimize-sibling-calls'],
      link_args: '-static',
      dependencies: dependency('threads'),
      install: false,
    )
  endforeach
endif
