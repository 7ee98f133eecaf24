// What the tables of --by share.
#pragma once

#include "table/table.h"
#include "tables/row_groups.h"

// The flags of a column that holds the groups' values.
unsigned flags_of_values(const struct row_groups *groups);
// The groups' keys, and then `figures`. A key with the name of one of those is fields.NAME.
const struct column *columns_after_keys(const struct row_groups *groups, unsigned key_flags,
                                        const struct column *figures, size_t figure_count,
                                        struct arena *arena);

// Adds the table `histogram`, of the first `group_count` groups.
void add_group_histogram(const struct row_groups *groups, size_t group_count,
                         struct answer *answer);
