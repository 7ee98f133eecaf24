// Readers of what is not one file: a folder of periods, or a running session.
#pragma once

#include "select/filter.h"
#include "trace/reader.h"

struct folder_reading {
    const struct filter *filter; // Only the periods of its times are read. It may be NULL.
    bool names_only;
    bool needs_stored_chunks; // The reader's chunks will be copied to another trace as they are.
    bool is_about_samples;    // See `struct trace_opener`.
};

bool is_folder(const char *path);
MUST_CHECK struct error *open_folder(const char *path, struct folder_reading reading,
                                     struct trace_reader **ret);
MUST_CHECK struct error *open_session(const char *name, struct folder_reading reading,
                                      struct trace_reader **ret);
