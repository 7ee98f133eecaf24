// A filter's list of processes or threads, indexed so that each task is held against only the few
// words that may name it. Patterns are held against every task.
#pragma once

#include "base/id_map.h"
#include "base/vector.h"

struct name_index {
    const struct text_vector *words;
    struct id_map lists;                 // By an id, or by the start of a name: a number from 1.
    VECTOR(struct id_vector) candidates; // By that number, and at 0 for any task.
};

// `words` must outlive it.
void name_index_init(struct name_index *index, const struct text_vector *words);
void name_index_deinit(struct name_index *index);
// As `filter_names_allow`. If `matched` is not NULL, it is set for each word that names the task.
bool name_index_allows(const struct name_index *index, const char *name, uint32_t id,
                       bool *matched);
