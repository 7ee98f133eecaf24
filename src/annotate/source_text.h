// Lines of source files: from the trace if they were embedded, and otherwise from the disk.
#pragma once

#include "annotate/source_version.h"
#include "binary/lines/source_files.h"
#include "table/table.h"

struct source_file {
    struct text_vector lines;
    const char *problem; // Why the file has no lines, or NULL.
};

// Where source files may come from, besides the trace. binary/lines/source_files.h has the reasons.
struct source_access {
    struct text_vector directories; // The directories that the user named.
    struct symbol_search *search;
    bool is_own_recording; // The paths came from binaries on this machine, so are trusted.
};

// To initialise, zero the struct and set its first three members. Text lives as long as `answer`,
// which also gets warnings about missing or changed files. A changed file has no lines.
struct source_text {
    const struct model *model;
    const struct source_access *access; // If NULL, only embedded text is used.
    struct answer *answer;
    struct string_pool paths;
    VECTOR(struct source_file) files;
    struct source_files confirmed;
    struct source_versions versions;
    bool has_asked_binaries, warned_of_missing;
};

void source_text_deinit(struct source_text *sources);
// Limits the confirmation of source paths to one function's files. Otherwise every binary is asked
// about all of its files.
void source_text_limit_to(struct source_text *sources, const struct function_code *code,
                          const struct model_module *module, struct binary *binary);
// Why the file has no text, as a message that names it; or NULL if it has.
const char *source_text_problem(struct source_text *sources, const char *path);
// Returns a line without its indentation, or NULL if there is no such line.
const char *source_text_line(struct source_text *sources, const char *path, unsigned line);
// Like `source_text_line`, but keeps the indentation.
const char *source_text_whole_line(struct source_text *sources, const char *path, unsigned line);
