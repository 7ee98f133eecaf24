// Opens a folder of periods, or a running session, as one trace.
#pragma once

#include "select/filter.h"
#include "trace/reader.h"

struct folder_reading {
    const struct filter *filter; // Limits which periods are read. May be NULL.
    bool names_only;
    bool needs_stored_chunks; // The reader's chunks will be copied to another trace as they are.
    bool is_about_samples;    // See `struct trace_opener`.
};

bool is_folder(const char *path);
MUST_CHECK struct error *open_folder(const char *path, struct folder_reading reading,
                                     struct trace_reader **ret);
MUST_CHECK struct error *open_session(const char *name, struct folder_reading reading,
                                      struct trace_reader **ret);
