// Reads a folder of periods as one trace, whose times count from the start of the oldest.
//
// Only the periods that the filter's times touch are opened. A few more have their first chunk
// read, in a binary search.
#pragma once

#include "rotation/period_file.h"
#include "select/filter.h"

struct folder_request {
    bool names_only;
    // May replace the reader of a period that still lacks its lines. It may be NULL.
    struct error *(*complete)(void *context, struct trace_reader **reader);
    void *context;
};

struct folder_entry {
    const char *name, *time; // The second is as `period_time_text` gives it.
};

// A zeroed one is empty.
struct period_folder {
    const char *path;
    int fd;
    VECTOR(struct folder_entry) entries; // In order of time.
    struct text_vector other_traces;
    struct arena arena;

    // What is selected: the entries from `first` up to `limit`, and what they take on the disk.
    size_t first, limit;
    uint64_t size;
    uint64_t origin_ns, end_ns; // As for `struct join`.
};

// `path` must outlive it, and `filter` may be NULL. The error's number is ENODATA if the folder has
// no periods.
MUST_CHECK struct error *period_folder_init(struct period_folder *folder, const char *path,
                                            const struct filter *filter);
void period_folder_deinit(struct period_folder *folder);

// Writes the selected periods as one whole trace. `*ret` has its totals.
MUST_CHECK struct error *period_folder_join(struct period_folder *folder,
                                            const struct folder_request *request,
                                            struct trace_writer *writer, struct totals *ret);
