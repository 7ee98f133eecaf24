// The index that makes a join linear: SQLite builds none for a virtual table.
//
// Its rows lie in a file, sorted by key and then by rank, which is their first value. Only a
// directory of a bounded number of blocks is in memory. A row's second value is its reach: for rows
// that are spans, ranked by their starts, it is the end.
#pragma once

#include "base/arena.h"
#include "sql/sorter.h"

struct row_index {
    struct row_file file;
    VECTOR(struct index_block) blocks;
    struct arena keys;
    // The furthest reach of each block, as the leaves of a tree in which a node has the further of
    // its two children. The root is at 1.
    double *reaches;
    size_t leaf_count;
};

// Takes the rows of a ranked sorter that has been finished.
void row_index_init(struct row_index *index, struct sorter *sorter);
void row_index_deinit(struct row_index *index);

// A search returns at least the rows with the key, a rank within the bounds, and at least
// `min_reach`.
struct index_search {
    bool takes_all;
    struct bytes key;
    double min_rank, max_rank, min_reach;

    struct row_index *index;
    size_t next_block;
    struct row_reader reader;
    int key_order; // The last row's key, compared with `key`.
};

// Set the fields from `takes_all` to `min_reach` first.
void index_search_start(struct index_search *search, struct row_index *index);
// NULL at the end.
const struct keyed_row *index_search_next(struct index_search *search);
