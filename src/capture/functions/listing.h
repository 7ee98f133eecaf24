// Lists what --function and --usdt can name.
#pragma once

#include <sys/types.h>

#include "binary/symbol_search.h"
#include "table/table.h"

struct function_listing {
    const char *pattern;
    bool wants_functions, wants_static_probes;
    struct symbol_search *search;
    struct answer *answer; // Each call below adds rows to the answer's table `functions`.
};

MUST_CHECK struct error *list_functions_of_file(const struct function_listing *listing,
                                                const char *path);
MUST_CHECK struct error *list_functions_of_process(const struct function_listing *listing,
                                                   pid_t pid);
// `module` is as for kernel_functions_match.
void list_kernel_functions(const struct function_listing *listing, const char *module);
