// Cycle-counter probes, for programs, Linux modules and Windows drivers. See docs/probes.md.
//
//     PERF_ENTRY(parse);          or  PERF_ENTRY(parse, "Parse a request");
//     ...
//     PERF_EXIT(parse);           on every way out
//
// A probe needs no other declaration, and one name in several places is one probe. PERF_ENTRY
// declares a variable, so PERF_EXIT compiles only within its block.
//
//     -DPERFORMANCE=0     removes all of it, with the need for a library
//     -DKT_PROBES_FAST    drops the fences: half the cost, but only for regions over 1,000 cycles
#ifndef KERNTIDE_PROBE_H
#define KERNTIDE_PROBE_H

#ifndef PERFORMANCE
#define PERFORMANCE 1
#endif

// The name is pasted at once, so that it may also be the name of a macro.
#define PERF_ENTRY(...) KT_EXPAND_(KT_ENTRY_(kt_pass_##__VA_ARGS__, "", 0))
#define PERF_EXIT(name) KT_EXIT_(kt_pass_##name)
// A probe that exits at the end of its block. Needs GNU C or C++.
#define PERF_SCOPE(...) KT_EXPAND_(KT_SCOPE_(kt_pass_##__VA_ARGS__, "", 0))
// For interrupt and signal handlers. Every probe is safe there, so these differ only in name.
#define PERF_ISR_ENTRY(...) KT_EXPAND_(KT_ENTRY_(kt_pass_##__VA_ARGS__, "", 0))
#define PERF_ISR_EXIT(name) KT_EXIT_(kt_pass_##name)

#define KT_EXPAND_(tokens) tokens

#ifdef __KERNEL__
// An entry is a declaration, which Linux before 6.5 wants at the top of a block.
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

#if PERFORMANCE

#include <kerntide/detail/probe_site.h>

// A driver calls this as it loads, and FreePerfCounters as it unloads. A program needs neither.
#define InitPerfCounters() kt_probes_init()
#define FreePerfCounters() kt_probes_free()
// Prints the table: to standard error, the kernel's log, or DbgPrint.
#define DumpPerfCounters() kt_probes_dump()
// Later tables count only the passes after this call.
#define ResetPerfCounters() kt_probes_reset()

#else

#define KT_ENTRY_(pass, ...)                                                                       \
    enum {                                                                                         \
        pass                                                                                       \
    }
#define KT_SCOPE_(pass, ...)                                                                       \
    enum {                                                                                         \
        pass                                                                                       \
    }
#define KT_EXIT_(pass) ((void)pass)
#define InitPerfCounters() ((void)0)
#define FreePerfCounters() ((void)0)
#define DumpPerfCounters() ((void)0)
#define ResetPerfCounters() ((void)0)

#endif

#endif
