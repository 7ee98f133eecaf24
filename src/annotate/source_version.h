// Whether a file on the disk is the one that a trace's code was built from.
#pragma once

#include "annotate/function_code.h"
#include "binary/lines/source_check.h"

// To initialise, zero the struct and set its first two members.
struct source_versions {
    const struct model *model;
    struct symbol_search *search;
    VECTOR(struct source_checker) checkers; // By module. Each owns its binary.
    struct string_pool paths;
    struct id_vector modules; // For each path, a module with code from that file.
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
    bool is_copy; // The user pointed to this file, which is not the one at `path`.
};

// Returns why the text must not be shown, as words to follow the file's name, or NULL. A copy that
// cannot be checked is trusted, and `ret_is_doubtful` says if it is newer than the recording.
const char *source_version_problem(struct source_versions *versions,
                                   const struct source_candidate *candidate, bool *ret_is_doubtful);
