// A table on the screen: the rows that a search leaves, a selected row, and their lines of text.
#pragma once

#include "table/table.h"

// Where the user is in a table. It outlasts the table, which is replaced at each refresh.
struct position {
    size_t selected, first_shown;
    bool has_moved; // Until the user moves, the selection stays on the hottest row.
};

// A zeroed one is empty. Its cells borrow text from the table that it was filled from.
struct listing {
    struct arena arena;
    struct table table;
    // Ranked rows are sorted by share, so they move. The rows of a tree or function do not.
    bool is_ranked;
};

void listing_deinit(struct listing *listing);
// A ranked listing keeps only the rows that match `search`. `table` may be NULL.
void listing_fill(struct listing *listing, const struct table *table, bool is_ranked,
                  const char *search);
size_t listing_count(const struct listing *listing);

// Null if there is no such row or column.
struct cell listing_cell(const struct listing *listing, size_t row, const char *column);
// Returns the row's names, without its figures. The caller frees the text.
char *listing_label(const struct listing *listing, size_t row);

// The next three functions return `listing_count` if there is no such row.

size_t listing_find_label(const struct listing *listing, const char *label);
// The first at or after `from` that matches `search`, going on from the top.
size_t listing_find_match(const struct listing *listing, size_t from, const char *search);
size_t listing_find_hottest(const struct listing *listing);

// The headings, and then `count` rows from `first`, as `report` prints them in `width` columns.
// The lines live in `arena`.
void listing_lines(const struct listing *listing, size_t first, size_t count, size_t width,
                   struct arena *arena, struct text_vector *ret);
