// Whether a file on the disk is the one that a trace's code was built from.
#pragma once

#include "annotate/function_code.h"
#include "binary/lines/source_check.h"

// Zeroed, with the first two members set, it is ready for use.
struct source_versions {
    const struct model *model;
    struct symbol_search *search;
    VECTOR(struct source_checker) checkers; // By module. Each owns its binary.
    struct string_pool paths;
    struct id_vector modules; // For each path, one with code from it.
    bool has_listed;
};

void source_versions_deinit(struct source_versions *versions);
// For files that the trace may not name: those of a function whose lines came from its binary.
void source_versions_add(struct source_versions *versions, uint32_t module,
                         const struct function_code *code);

struct source_candidate {
    const char *path; // In the trace.
    struct bytes text;
    struct stat status;
    bool is_copy; // It is not the file at that path, but one that the user pointed to.
};

// Why the text must not be shown, as the words that follow the file's name; or NULL. A copy is
// taken on trust if nothing can tell, and `ret_is_doubtful` then says whether it is a recent one.
const char *source_version_problem(struct source_versions *versions,
                                   const struct source_candidate *candidate, bool *ret_is_doubtful);
