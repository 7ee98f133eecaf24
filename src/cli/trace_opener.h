// Opens what a user names as a trace: one of ours, a perf.data, an .etl or its archive, or a PDH
// log, in a file or a pipe; a folder of periods; or a session, by its label.
#pragma once

#include "import/pdh/log.h"
#include "import/perf/import.h"
#include "select/filter.h"
#include "trace/reader.h"

// A zeroed opener looks for symbols in the usual places. An opener can open any number of traces.
struct trace_opener {
    struct symbol_options symbols;
    bool names_only;             // Lines and code will not be looked at.
    const struct filter *filter; // Limits which periods of a folder are read. May be NULL.
    bool is_about_samples;       // No periods are needed around the filter's time range.
    struct log_spelling spelling;
    struct text_vector manifests;

    struct symbol_search *search; // Set by `trace_opener_start`.
    struct running_kernel kernel;
    struct arena arena;
};

MUST_CHECK struct error *trace_opener_start(struct trace_opener *opener);
void trace_opener_deinit(struct trace_opener *opener);

// Imports another tool's file, and adds the opener's symbols, in an in-memory copy. "-" is standard
// input.
MUST_CHECK struct error *trace_opener_open(struct trace_opener *opener, const char *path,
                                           struct trace_reader **ret);
// Whether `path` is a regular file with the magic of a kerntide trace.
bool is_trace_file(const char *path);
// Whether `path` is a perf.data, an .etl or an archive.
bool is_foreign_recording(const char *path);
// Opens only a kerntide trace, and adds no symbols.
MUST_CHECK struct error *open_own_trace(const char *path, struct trace_reader **ret);
// Opens a kerntide trace, a folder or a session. Refuses a perf.data or an .etl, and parses any
// other file as a PDH log.
MUST_CHECK struct error *open_trace_or_log(const char *path, const struct log_spelling *spelling,
                                           const struct filter *filter, struct trace_reader **ret);
// Fails unless the paths are one perf.data or PDH log, or the .etl files of one recording.
MUST_CHECK struct error *trace_opener_import(struct trace_opener *opener, const char *const *paths,
                                             size_t count, int output_fd);
