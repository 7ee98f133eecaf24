// Lines of source files: from the trace if they were embedded, and otherwise from the disk.
#pragma once

#include "annotate/source_version.h"
#include "binary/lines/source_files.h"
#include "table/table.h"

struct source_file {
    struct text_vector lines;
    const char *problem; // Why it has none, or NULL.
};

// Where source files may come from, besides the trace. binary/lines/source_files.h has the reasons.
struct source_access {
    struct text_vector directories; // That the user named.
    struct symbol_search *search;
    bool is_own_recording; // Its paths were read from binaries here, even if those are gone.
};

// Zeroed, with the first three members set, it is ready for use. Text lives as long as `answer`,
// which is also warned of files that are missing or have changed. A changed file has no lines.
struct source_text {
    const struct model *model;
    const struct source_access *access; // NULL keeps to the trace.
    struct answer *answer;
    struct string_pool paths;
    VECTOR(struct source_file) files;
    struct source_files confirmed;
    struct source_versions versions;
    bool has_asked_binaries, warned_of_missing;
};

void source_text_deinit(struct source_text *sources);
// For a caller that needs only one function's files. Otherwise each binary is asked about all.
void source_text_limit_to(struct source_text *sources, const struct function_code *code,
                          const struct model_module *module, struct binary *binary);
// Why the file has no text, as a message that names it; or NULL if it has.
const char *source_text_problem(struct source_text *sources, const char *path);
// Without its indentation. NULL if there is no such line.
const char *source_text_line(struct source_text *sources, const char *path, unsigned line);
// With its indentation.
const char *source_text_whole_line(struct source_text *sources, const char *path, unsigned line);
