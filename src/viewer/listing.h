// A list that is too long for the page to be given whole: it asks for the rows in sight.
#pragma once

#include "viewer/question.h"

struct listing_kind {
    const char *name;
    // Appends the items that the question is about, in order of time.
    struct error *(*find)(struct question *question, struct id_vector *ret);
    // Sets the key of each item for sorting by a column. An item without a value gets UINT64_MAX.
    void (*find_keys)(struct question *question, const char *column, const struct id_vector *items,
                      uint64_t *ret);
    void (*put_row)(struct question *question, uint32_t item, struct table *table);
};

// Returns the items in the question's sort order. They are valid during this question.
MUST_CHECK struct error *listing_items(const struct listing_kind *kind, struct question *question,
                                       const struct id_vector **ret);
// Adds the table `rows`, with `count` rows from `first`, and the table `listing`, which has the
// total number of rows and the position of the question's `item`.
MUST_CHECK struct error *add_listed_rows(const struct listing_kind *kind, struct question *question,
                                         struct answer *answer);
// For `find_keys`: returns the alphabetical rank of each of `texts`. The caller frees the array.
uint32_t *rank_texts(const struct text_vector *texts);
