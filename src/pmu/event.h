// Something that the kernel can count, in a PMU or in software. Windows calls it a profile source,
// and so do messages to the user.
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

// How an event is programmed on one PMU. A hybrid CPU has a PMU for each kind of core.
struct pmu_encoding {
    const char *pmu; // Its name in sysfs, such as cpu, cpu_atom, msr or software.
    uint32_t type;
    uint64_t config, config1, config2;
    struct id_vector cpus; // The CPUs that it works on; empty for all.

    bool takes_counter; // The event competes for a core's counters.
    // A bit for each counter that its vendor allows. Both are 0 where that is not known.
    uint64_t general_counters, fixed_counters;
    bool taken_alone; // No other event may use a general counter meanwhile.
    // One of Intel's top-down metrics. It is a share of the event `slots`, and opens only in a
    // group that `slots` leads.
    bool needs_slots;
};

struct pmu_event {
    const char *name; // As reports show it: the user's own spelling, with any modifiers.
    const char *unit; // "ns" for a clock, or else "events".
    uint64_t default_interval, min_interval, max_interval; // All 0 if it cannot be sampled.
    bool exclude_user, exclude_kernel;
    bool cannot_exclude; // The PMU counts every mode, or nothing.
    bool cpu_wide_only;  // The event cannot follow a thread.
    bool kernel_only;    // The event happens in the kernel, so it reads 0 without that mode.
    unsigned precision;
    // AMD gives precise samples by Instruction-Based Sampling. That takes no counter of the core,
    // and cannot exclude a mode.
    bool uses_ibs;
    VECTOR(struct pmu_encoding) encodings; // Empty if the event is known, but not on this CPU.
    const char *absence;                   // Why there is no encoding, with the next step.
    const char *limit;                     // NULL, or the cores that it leaves out, in words.
    bool refused_by_some_cores;            // Even though its name applies to every kind of core.
    unsigned group; // Events with the same non-zero group must be counted at the same time.

    const char *origin;      // Whose name it is: windows, perf, sysfs, raw, libpfm4, file...
    const char *description; // May be NULL.
    unsigned id;             // Windows' number for it, if `has_id`.
    uint64_t raw_code;       // If `has_raw_code`: its config on the CPU that it was written for.
    bool has_id, has_raw_code;
};

enum pmu_use {
    PMU_COUNT,
    PMU_SAMPLE,
};

// NULL if the event works here, for this user, in user mode at least. Otherwise the reason, and
// what does work.
MUST_CHECK struct error *pmu_event_check(const struct pmu_event *event, enum pmu_use use);
// Like pmu_event_check, with the reason alone.
MUST_CHECK struct error *pmu_event_try(const struct pmu_event *event, enum pmu_use use);
// Like pmu_event_check for --pmc, which reads the event in a group that a kernel event leads.
MUST_CHECK struct error *pmu_event_check_on_events(const struct pmu_event *event);
// What to say when an event that is `cpu_wide_only` is to be sampled on processes.
RETURNS_ERROR struct error *pmu_event_refuse_thread(const struct pmu_event *event);
// Whether the kernel refuses the event on this PMU because the PMU has no such event.
bool pmu_event_is_unknown_to(const struct pmu_event *event, const struct pmu_encoding *encoding);
// Whether the kernel samples the event on a whole CPU, but not on a thread.
bool pmu_event_samples_only_cpus(const struct pmu_event *event);
// Returns the interval nearest to `requested` that the PMU supports. 0 requests the default.
uint64_t pmu_event_interval(const struct pmu_event *event, uint64_t requested);
// A usage error that gives the range, unless `interval` is in it.
MUST_CHECK struct error *pmu_event_check_interval(const struct pmu_event *event, uint64_t interval);
// NULL if that CPU cannot count the event.
const struct pmu_encoding *pmu_event_encoding_on(const struct pmu_event *event, unsigned cpu);
// Returns attributes with only the event's identity, modes and precision, and what its driver
// insists on.
struct perf_event_attr pmu_attributes(const struct pmu_event *event,
                                      const struct pmu_encoding *encoding);
// Precision is for samples, and x86 refuses it on a count. The copy shares the event's encodings.
struct pmu_event pmu_event_for_counting(const struct pmu_event *event);
bool pmu_event_needs_slots(const struct pmu_event *event);
bool pmu_encoding_is_slots(const struct pmu_encoding *encoding);
// The leader that a top-down metric needs.
struct pmu_encoding pmu_slots_for(const struct pmu_encoding *metric);
// Whether the event is a clock that was asked for in one mode. The mode chooses its samples, but
// the kernel counts its time in both.
bool pmu_event_is_clock_of_one_mode(const struct pmu_event *event);
// Whether two events are the same under different names, such as TotalCycles and cycles.
bool pmu_events_equal(const struct pmu_event *a, const struct pmu_event *b);
// How much of a name comes before its modifiers and their separator, as in cycles:u or cpu/.../k.
size_t pmu_name_stem_length(const char *name);
