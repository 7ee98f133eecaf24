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

// In the question's order. They last for this question.
MUST_CHECK struct error *listing_items(const struct listing_kind *kind, struct question *question,
                                       const struct id_vector **ret);
// Adds the table `rows`, with `count` of them from the `first`, and the table `listing`, which says
// how many there are, and where the question's `item` is.
MUST_CHECK struct error *add_listed_rows(const struct listing_kind *kind, struct question *question,
                                         struct answer *answer);
// For `find_keys`: gives each of `texts` a number, in their alphabetical order. The caller frees
// it.
uint32_t *rank_texts(const struct text_vector *texts);
