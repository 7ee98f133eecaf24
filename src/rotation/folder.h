// Reads a folder of periods as one trace, whose times count from the start of the oldest.
//
// Only the periods that the filter's times touch are opened. A few more have their first chunk
// read, in a binary search.
#pragma once

#include "rotation/period_file.h"
#include "select/filter.h"

// How far around the filter's times `with_surroundings` reads, before one more period on each side.
#define SURROUNDINGS_NS (60 * NS_PER_SECOND)

// A zeroed choice selects every period.
struct folder_choice {
    const char *session;         // Only the periods that a session of this name wrote.
    const struct filter *filter; // Only the periods in its time range.
    // Also selects nearby periods, for activities, waits and processes that reach beyond the range.
    bool with_surroundings;
};

struct folder_request {
    bool names_only;
    // May replace the reader of a period that still lacks its lines. It may be NULL.
    struct error *(*complete)(void *context, struct trace_reader **reader);
    void *context;
};

struct folder_entry {
    const char *name, *time; // `time` is in the form of `period_time_text`.
};

// A zeroed folder is safe to deinit.
struct period_folder {
    const char *path;
    int fd;
    VECTOR(struct folder_entry) entries; // In order of time.
    struct text_vector other_traces;
    struct arena arena;

    // The selected entries are [first, limit), and `size` is their size on disk.
    size_t first, limit;
    bool cuts_surroundings;
    uint64_t size;
    uint64_t origin_ns, end_ns; // As for `struct join`.
};

// `path` must outlive `folder`. The error's number is ENODATA if the folder has no periods.
MUST_CHECK struct error *period_folder_init(struct period_folder *folder, const char *path,
                                            struct folder_choice choice);
void period_folder_deinit(struct period_folder *folder);

// Writes the selected periods as one whole trace. `*ret` has its totals.
MUST_CHECK struct error *period_folder_join(struct period_folder *folder,
                                            const struct folder_request *request,
                                            struct trace_writer *writer, struct totals *ret);
