// What a perf.data file says about itself: its events, its machine, and its binaries' build IDs.
//
// In a file, these are in sections around the data. In a pipe, they are records at its start.
#pragma once

#include "base/string_pool.h"
#include "import/perf/fields.h"

// The parts of a perf_event_attr that say how to read records. Older ones are shorter.
struct perf_event {
    uint32_t type;
    uint64_t config, period_or_frequency;
    uint64_t sample_type, read_format, branch_sample_type, user_register_mask;
    bool is_frequency, excludes_kernel, has_sample_id, inherits;
    const char *name; // NULL if the file does not name it.
};

// A zeroed one is empty.
struct perf_description {
    bool big_endian;
    bool asks_for_build_ids; // Some event does, in its records of mappings.
    VECTOR(struct perf_event) events;
    struct id_map events_by_id; // From 1.
    struct bytes early_names;   // Some pipes name their events before they describe them.

    // Each may be NULL.
    const char *host, *kernel, *architecture, *cpu_model, *version, *command_line;
    uint32_t cpu_count;
    bool is_directory;

    struct string_pool paths;
    VECTOR(struct bytes) build_ids; // By path, from 1.
    struct arena arena;
};

void perf_description_deinit(struct perf_description *description);

// These return false for what is malformed.
bool perf_add_event(struct perf_description *description, struct bytes attributes,
                    struct bytes ids);
bool perf_add_feature(struct perf_description *description, uint64_t feature,
                      struct bytes contents);
// A whole record, with its header.
bool perf_add_build_id(struct perf_description *description, struct bytes record);
// The body of a PERF_RECORD_EVENT_UPDATE.
void perf_update_event(struct perf_description *description, struct bytes body);

// Empty if the file does not have it.
struct bytes perf_build_id(struct perf_description *description, const char *path);
// The name that perf would give it. It lives as long as the description.
const char *perf_event_name(struct perf_description *description, const struct perf_event *event);
bool perf_event_is_timer(const struct perf_event *event);
