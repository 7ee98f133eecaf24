// What a perf.data file says about itself: its events, its machine, and its binaries' build IDs.
//
// In a file, these are in sections around the data. In a pipe, they are records at its start.
#pragma once

#include "base/string_pool.h"
#include "import/perf/fields.h"
#include "import/perf/simpleperf.h"

#define PERF_KERNEL_PATH "[kernel.kallsyms]"

// The parts of a perf_event_attr that say how to read records. Older ones are shorter.
struct perf_event {
    uint32_t type;
    uint64_t config, period_or_frequency;
    uint64_t sample_type, read_format, branch_sample_type, user_register_mask;
    bool is_frequency, excludes_kernel, has_sample_id, inherits;
    bool excludes_user_chain, records_switches;
    uint32_t max_chain_depth; // 0 for the kernel's limit.
    const char *name;         // NULL if the file does not name it.
};

// A zeroed description is empty.
struct perf_description {
    bool big_endian;
    bool asks_for_build_ids; // Some event asks for build IDs in its mmap records.
    VECTOR(struct perf_event) events;
    struct id_map events_by_id;      // From 1.
    struct bytes early_names;        // Some pipes name their events before they describe them.
    struct id_map configs;           // By type and config, to `config_names`.
    struct text_vector config_names; // From 1.

    // Each may be NULL.
    const char *host, *kernel, *architecture, *cpu_model, *cpu_id, *version, *command_line;
    uint32_t cpu_count;
    uint32_t branch_depth; // How many branches the processor keeps, or 0.
    bool is_directory;
    bool has_off_cpu_event;

    // The clock of the records. Programs can read that clock only with `perf record -k`.
    bool has_clock_id;
    int32_t clock_id;
    uint64_t clock_reference_ns, unix_reference_ns; // One moment on both clocks, or 0.

    struct simpleperf simpleperf;

    struct string_pool paths;
    VECTOR(struct bytes) build_ids; // By path, from 1.
    struct arena arena;
};

void perf_description_deinit(struct perf_description *description);

// These functions return false for malformed input.
bool perf_add_event(struct perf_description *description, struct bytes attributes,
                    struct bytes ids);
bool perf_add_feature(struct perf_description *description, uint64_t feature,
                      struct bytes contents);
// A whole record, with its header.
bool perf_add_build_id(struct perf_description *description, struct bytes record);
// The body of a PERF_RECORD_EVENT_UPDATE.
void perf_update_event(struct perf_description *description, struct bytes body);

// To be called between the descriptions and the records that rely on them.
void perf_settle_events(struct perf_description *description);

// "/lib/modules/6.1/kernel/sound/snd-pcm.ko.xz" is [snd_pcm]. NULL if it is no module's path. The
// caller frees it.
char *perf_kernel_module_name(const char *path);
// Returns no bytes if the file lacks the build ID. The kernel's is under PERF_KERNEL_PATH, and a
// module's under its name.
struct bytes perf_build_id(struct perf_description *description, const char *path);
bool perf_event_is_timer(const struct perf_event *event);
// Whether this is the event of `perf record --off-cpu`, whose periods are the nanoseconds that a
// thread was blocked.
bool perf_event_is_off_cpu(const struct perf_event *event);
