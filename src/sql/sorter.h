// Sorts any number of rows in a fixed amount of memory, fastest when many share a key.
//
// A batch of rows is put in groups by hashing, so that only its distinct keys are compared. Each
// batch becomes a run in a file, and the runs are merged.
#pragma once

#include "base/id_map.h"
#include "sql/row_file.h"

// A zeroed sorter sorts by key, ascending, and keeps the order of rows that share a key.
struct sorter {
    uint64_t descending; // A bit for each value of the key.
    bool is_ranked;      // Rows that share a key are sorted by `row_rank`.
    uint64_t size;       // The total size of the rows' values.

    struct buffer bytes; // This and the next three fields hold the batch.
    struct id_map group_ids;
    VECTOR(struct sorted_group) groups;
    VECTOR(struct batched_row) rows, sorted;
    struct row_file file;
    VECTOR(struct run) runs;
    VECTOR(struct run *) heap;
    bool has_given;
};

void sorter_deinit(struct sorter *sorter);
// Keys are values that have passed through `value_as_key`.
void sorter_add(struct sorter *sorter, struct bytes key, struct bytes values);
void sorter_finish(struct sorter *sorter);
// NULL at the end, or once `file` has failed. The row lasts until the next call.
const struct keyed_row *sorter_next(struct sorter *sorter);

int compare_keys(struct bytes a, struct bytes b, uint64_t descending);
// The cursor's next value as a double, or -infinity if it is not a number.
double next_rank(struct cursor *values);

static inline double row_rank(struct bytes values)
{
    struct cursor cursor = cursor_over(values);
    return next_rank(&cursor);
}
