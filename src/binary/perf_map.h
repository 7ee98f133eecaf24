// The names that a JIT compiler publishes for its code: lines of "START SIZE NAME" in hex, appended
// to /tmp/perf-PID.map as it goes. A later line replaces an earlier one at the same addresses.
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "binary/range_tree.h"
#include "binary/symbol_table.h"

// A zeroed map is empty.
struct perf_map {
    struct range_tree ranges;
    struct arena symbols;
    size_t symbol_count; // Includes symbols that have been replaced.
    struct buffer partial_line;
    bool discarding_line;
    // How much of the followed file has been read, and the last bytes read.
    uint64_t offset;
    struct buffer tail;
};

// Whether a file's name is perf-PID.map.
bool perf_map_is_named(const char *path);

void perf_map_deinit(struct perf_map *map);
// Takes the next bytes of the file, which need not end with a line.
void perf_map_feed(struct perf_map *map, struct bytes bytes);
// Takes what the file has gained since the last call, or all of it if it has been written anew.
void perf_map_follow(struct perf_map *map, int fd);
// Takes the last line, if the file ends without a newline.
void perf_map_finish(struct perf_map *map);
// Frees the symbols that have been replaced, and moves the others.
void perf_map_compact(struct perf_map *map);
// The symbol lives until the map is compacted, even once it has been replaced.
const struct symbol *perf_map_find(const struct perf_map *map, process_address address);
