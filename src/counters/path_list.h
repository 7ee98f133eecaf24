// The counter paths that a user asks for, one by one or in files.
#pragma once

#include "base/arena.h"
#include "base/numbers.h"
#include "base/vector.h"

// Below this, the kernel's clock ticks are too coarse, and the reading is most of the load.
#define MIN_COUNTER_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_COUNTER_INTERVAL_NS (NS_PER_SECOND * 3600 * 24 * 365)

struct path_file {
    const char *name;
    size_t position; // How many paths were given before it.
};

// A zeroed list is empty.
struct path_list {
    struct text_vector paths;
    VECTOR(struct path_file) unread_files;
    struct arena arena;
};

void path_list_deinit(struct path_list *list);
// Checks the syntax, and keeps a copy.
MUST_CHECK struct error *path_list_add(struct path_list *list, const char *path);
// Adds a file with one path on each line, as for typeperf -cf, in any common encoding. Blank lines
// and those that start with # are skipped. "-" is standard input.
void path_list_add_file(struct path_list *list, const char *file);
// Puts the paths of each such file in its place. `encoding` may be NULL.
MUST_CHECK struct error *path_list_read_files(struct path_list *list, const char *encoding);

MUST_CHECK struct error *check_counter_interval(uint64_t interval_ns);
