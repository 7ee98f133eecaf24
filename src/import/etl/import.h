// Turns a recording of Event Tracing for Windows into a trace.
#pragma once

#include "binary/symbol_search.h"

// An .etl file, or a zip archive with some. It can seek, and stays the caller's.
struct etl_input {
    int fd;
    const char *name;
};

struct etl_request {
    // Both are used: a search is made anew when an archive has symbols of its own.
    const struct symbol_options *symbols;
    struct symbol_search *search;
    struct text_vector manifests; // Paths.
    bool names_only;              // Leave out lines and code.
};

// Whether it starts as an .etl file or a zip archive does.
bool holds_etl_input(int fd);
// Not an archive, which may as well be a workbook.
bool holds_bare_etl(int fd);

// The inputs are the parts of one recording. One that is cut short or damaged gives what it holds,
// in a trace that says so. The process must have a single thread.
MUST_CHECK struct error *import_etl(const struct etl_input *inputs, size_t count, int output_fd,
                                    const struct etl_request *request);
