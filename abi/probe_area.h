// A segment in which one thread counts the passes of every probe.
//
// A probe's entry has its name and its description as text, and its mode as `level`. The index of
// its record here is 1 plus its value in the header's `numbers`.
#pragma once

#include <stddef.h>

#include <kerntide/detail/probe_record.h>

#include "abi/memory.h"

#define KT_MAX_PROBES 2048 // Counts records, including the two reserved ones.

struct kt_probe_area_header {
    _Atomic uint32_t tid;
    // How many threads have used the area. A new thread inherits it when its owner ends.
    _Atomic uint32_t thread_count;
    char thread_name[16];
    struct kt_calibration calibrations[2]; // By mode.
    _Atomic uint8_t used[KT_MAX_PROBES];   // So that a reader need not touch the other records.
};

// Record 0 stays empty, and record 1 takes the passes that are not to be counted.
#define KT_SPARE_PROBE 1
#define KT_FIRST_PROBE 2

// The hot fields of a probe. They are kept apart from the record, so that a first pass is detected
// before it takes the record's page fault.
struct kt_probe_hot_fields {
    kt_word low, high; // A pass in [low, high) is neither a new minimum nor a new maximum.
    // 1 plus the ticks of the last pass. The next pass adds it to the record, because a store whose
    // address depends on the counter would stall the CPU for over half the time of a reading.
    kt_word latest;
    kt_word reserved;
};

struct kt_probe_area {
    _Alignas(KT_SEGMENT_UNIT) struct kt_probe_area_header header;
    // Only the owning thread writes `hot_fields` and `records`.
    struct kt_probe_hot_fields hot_fields[KT_MAX_PROBES];
    struct kt_probe_record records[KT_MAX_PROBES];
    // Copies of the records as of the last reset, so that resetting cannot race with counting.
    struct kt_probe_record baselines[KT_MAX_PROBES];
};

// Adds the pending last pass to a copy of a record. Read `latest` after making the copy, so that no
// pass counts twice.
static inline void kt_record_add_latest(struct kt_probe_record *copy, kt_word latest)
{
    if (!latest || latest > INT64_MAX)
        return;
    copy->total += latest - 1;
    copy->buckets[kt_bucket_of_(latest - 1)]++;
}

_Static_assert(offsetof(struct kt_probe_area, baselines) == 15845464, "the layout is fixed");
