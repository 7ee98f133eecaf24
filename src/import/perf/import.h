// Turns a perf.data file into a trace.
#pragma once

#include "binary/kallsyms.h"
#include "binary/symbol_search.h"

// The kernel that we run on. Its symbols name a recording's kernel frames only where the build IDs
// match. One struct can serve any number of imports.
struct running_kernel {
    const char *release, *host;
    // Whether the kernel itself (NULL), or its module of this name, has this build ID. For a
    // module, also gives its address.
    bool (*matches)(const char *module, struct bytes build_id, process_address *ret_base);
    bool symbols_loaded;
    struct kallsyms symbols;
};

struct import_request {
    struct symbol_search *search;
    struct running_kernel *kernel;
    bool with_kernel_files; // Read a vmlinux or a .ko even where the running kernel gave names.
    bool names_only;        // Leave out lines and code.
};

// Both descriptors are files that can seek, and stay the caller's. A file that is cut short gives
// the samples that it holds, in a trace that says so. The process must have a single thread.
MUST_CHECK struct error *import_perf_data(int input_fd, int output_fd,
                                          const struct import_request *request);
