// Which local files may be read as source code.
//
// Paths in a trace or in DWARF are untrusted. So a file is read only if it is named like source
// code, and a binary on this machine says that it was built from it.
#pragma once

#include "base/string_pool.h"
#include "binary/lines/lines.h"

#define MAX_SOURCE_SIZE ((size_t)64 << 20)

// A zeroed set is empty.
struct source_files {
    struct string_pool paths;
    VECTOR(uid_t) builders; // For each path, the owner of the binary that names it.
};

void source_files_deinit(struct source_files *files);

// Adds a path that was read from the DWARF of `binary`.
void source_files_add(struct source_files *files, struct binary *binary, const char *path);
// Adds the source files of the code at the query's addresses, which need not be sorted. `binary`
// may be NULL.
void source_files_add_at(struct source_files *files, struct binary *binary,
                         const char *recorded_path, struct symbol_search *search,
                         struct line_query *query);
// Returns -1 unless `path` was added and is named like source code. One user's binary cannot name
// another user's private file.
int source_files_open(const struct source_files *files, const char *path);

bool is_named_like_source(const char *path);
// -1 unless `path` leads to a regular file that is named like source code.
int source_file_open(const char *path);
