// The system objects: a file for each, or for each pair that shares its sources.
#pragma once

#include "base/numbers.h"
#include "counters/kernel_files.h"
#include "counters/object.h"

extern const struct counter_object processor_object, process_object, thread_object, memory_object,
    system_object, physical_disk_object, logical_disk_object, network_object, tcp_object,
    pressure_object, interrupts_object, cgroup_object;

// In the order of listings, with NULL at the end.
extern const struct counter_object *const system_objects[];

// A formula and a unit, for the tables of definitions.
#define RAW_COUNT COUNTER_RAW, COUNTER_UNIT_NONE
#define RAW_BYTES COUNTER_RAW, COUNTER_UNIT_BYTES
#define COUNT_RATE COUNTER_RATE, COUNTER_UNIT_NONE
#define BYTE_RATE COUNTER_RATE, COUNTER_UNIT_BYTES
#define TIMER COUNTER_TIMER, COUNTER_UNIT_SECONDS
#define ELAPSED COUNTER_ELAPSED, COUNTER_UNIT_SECONDS

#define ABSENT ((struct counter_raw){.presence = COUNTER_ABSENT})

// Sets each of the object's counters that needs `file` from its source's fields in `text`.
void read_counters_of_file(const struct counter_object *object, unsigned file, const char *text,
                           struct counter_raw *raws);
