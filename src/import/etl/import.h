// Turns a recording of Event Tracing for Windows into a trace.
#pragma once

#include "binary/symbol_search.h"

// An .etl file, or a zip archive of them. `fd` must be seekable, and stays the caller's.
struct etl_input {
    int fd;
    const char *name;
};

struct etl_request {
    // Both fields are needed: a new search is created when an archive has symbols of its own.
    const struct symbol_options *symbols;
    struct symbol_search *search;
    struct text_vector manifests; // Paths.
    bool names_only;              // Leave out lines and code.
};

// Whether the file starts like an .etl file or a zip archive.
bool holds_etl_input(int fd);
// Whether the file is an .etl file. A zip archive does not count, as it may be a workbook.
bool holds_bare_etl(int fd);

// The inputs are the parts of one recording. A truncated or damaged input gives what it holds, and
// the trace gets a note. The process must have a single thread.
MUST_CHECK struct error *import_etl(const struct etl_input *inputs, size_t count, int output_fd,
                                    const struct etl_request *request);
