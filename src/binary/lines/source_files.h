// Which local files may be read as source code.
//
// A path in a trace is only its sender's word, and one in DWARF only its builder's. So a file is
// read only if it is named like source code, and a binary on this machine says that it was built
// from it.
#pragma once

#include "base/string_pool.h"
#include "binary/lines/lines.h"

#define MAX_SOURCE_SIZE ((size_t)64 << 20)

// A zeroed one is empty.
struct source_files {
    struct string_pool paths;
    VECTOR(uid_t) builders; // For each path, the owner of the binary that names it.
};

void source_files_deinit(struct source_files *files);

// For a path that was read from the DWARF of `binary`.
void source_files_add(struct source_files *files, struct binary *binary, const char *path);
// Adds those of the code at the query's addresses, which need not be sorted. `binary` may be NULL.
void source_files_add_at(struct source_files *files, struct binary *binary,
                         const char *recorded_path, struct symbol_search *search,
                         struct line_query *query);
// -1 unless it was added, and is named like source code. A binary of one user cannot name a private
// file of another.
int source_files_open(const struct source_files *files, const char *path);

bool is_named_like_source(const char *path);
// -1 unless `path` leads to a regular file that is named like source code.
int source_file_open(const char *path);
