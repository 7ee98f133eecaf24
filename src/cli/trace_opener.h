// Opens what a user names as a trace: one of ours, a perf.data, an .etl or its archive, or a PDH
// log, in a file or a pipe; a folder of periods; or a session, by its label.
#pragma once

#include "import/pdh/log.h"
#include "import/perf/import.h"
#include "select/filter.h"
#include "trace/reader.h"

// A zeroed one looks for symbols in the usual places. One serves any number of traces.
struct trace_opener {
    struct symbol_options symbols;
    bool names_only;             // Lines and code will not be looked at.
    const struct filter *filter; // Of a folder, only its times are read. It may be NULL.
    bool is_about_samples;       // Nothing outside those times then bears on the answer.
    struct log_spelling spelling;
    struct text_vector manifests;

    struct symbol_search *search; // Once it has started.
    struct running_kernel kernel;
    struct arena arena;
};

MUST_CHECK struct error *trace_opener_start(struct trace_opener *opener);
void trace_opener_deinit(struct trace_opener *opener);

// Another tool's file is imported, and the opener's symbols are added, to a copy in memory. "-" is
// standard input.
MUST_CHECK struct error *trace_opener_open(struct trace_opener *opener, const char *path,
                                           struct trace_reader **ret);
// Whether it is a regular file that starts as one of ours does.
bool is_trace_file(const char *path);
// Whether it is a perf.data, an .etl or an archive.
bool is_foreign_recording(const char *path);
// Only one of ours, as it is.
MUST_CHECK struct error *open_own_trace(const char *path, struct trace_reader **ret);
// One of ours, a folder or a session; or else it is taken for a PDH log, however little it looks
// like one.
MUST_CHECK struct error *open_trace_or_log(const char *path, const struct log_spelling *spelling,
                                           const struct filter *filter, struct trace_reader **ret);
// Fails unless the paths are one perf.data or PDH log, or the .etl files of one recording.
MUST_CHECK struct error *trace_opener_import(struct trace_opener *opener, const char *const *paths,
                                             size_t count, int output_fd);
