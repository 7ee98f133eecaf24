// Groups the rows of any cursor by some columns, and keeps each group's values of one more column.
// Percentiles are exact, so each value takes 8 bytes, or up to 20 with very many groups.
#pragma once

#include "base/vector.h"
#include "table/row_cursor.h"

// The narrowest type that holds all the values so far.
enum value_domain {
    VALUES_UNSIGNED,
    VALUES_SIGNED,
    VALUES_REAL,
};

#define OWN_LIST_COUNT 256

struct value_list VECTOR_OF(uint64_t);

struct ranked_group {
    uint64_t rank;
    uint32_t number;
};

// To initialise the groups, zero them and set the first four members.
struct row_groups {
    struct row_cursor *rows;
    struct id_vector keys; // Columns, as is `value`.
    size_t value;
    // Columns from this index on are fields, which only some rows have. If any key is a field, a
    // row needs at least one such key. If the value is a field, a row needs that field.
    size_t first_field;

    uint64_t row_count, left_out_count, value_count;
    enum value_domain domain;
    struct id_vector records; // For each group, where it is in `words`.
    VECTOR(uint64_t) words;
    VECTOR(uint64_t) slots; // A hash table: half a hash, and where the record is.
    // Values are in a form that sorts as unsigned. The first groups, which tend to be the large
    // ones, have a list each. The others share the last, which is sorted by group at the end.
    struct value_list lists[OWN_LIST_COUNT + 1];
    struct id_vector
        numbers; // For each value of the shared list, its group among those that share.
    size_t *value_ends;
    struct ranked_group *order;
};

// One group. Its values may be reordered.
struct row_group {
    uint64_t count;
    uint64_t *values;
    size_t value_count;
    const uint64_t *keys;
};

// Destroys `rows` too.
void row_groups_deinit(struct row_groups *groups);

// Takes rows until the cursor ends or pauses, and returns which it did.
enum row_step row_groups_read(struct row_groups *groups);
// Ranks the groups by their sums. Groups without values follow, ranked by their counts. Ties keep
// the order in which the groups were first seen.
void row_groups_finish(struct row_groups *groups);

// `rank` is from 0 to `records.count`.
struct row_group row_groups_get(const struct row_groups *groups, size_t rank);
// Each of these cells has a type of its own.
struct cell row_group_key(const struct row_group *group, size_t index);
struct cell row_groups_value(const struct row_groups *groups, uint64_t value);
struct cell row_groups_sum(const struct row_groups *groups, const struct row_group *group);
