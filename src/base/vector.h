// Growable arrays. A zeroed vector is empty. Growing one moves its items.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"

// The members of a vector: `VECTOR(int) numbers;`, or `struct numbers VECTOR_OF(int);` to name it.
#define VECTOR_OF(type)                                                                            \
    {                                                                                              \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }
#define VECTOR(type) struct VECTOR_OF(type)

// Frees a local vector's items, its first member, at the end of the scope.
#define AUTO_VECTOR CLEANUP(cleanup_pointer)

__attribute__((returns_nonnull)) void *vector_grow(void *items, size_t *capacity, uint64_t wanted,
                                                   size_t item_size);

#define vector_item_size(vector) sizeof(*(vector)->items)

// Makes room for `wanted` items in all.
#define vector_reserve(vector, wanted)                                                             \
    ({                                                                                             \
        uint64_t wanted_ = (wanted);                                                               \
        if (wanted_ > (vector)->capacity || !(vector)->items)                                      \
            (vector)->items = vector_grow((vector)->items, &(vector)->capacity, wanted_,           \
                                          vector_item_size(vector));                               \
    })

#define vector_push(vector, ...)                                                                   \
    ({                                                                                             \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    })

// Points at item `index`, first adding zeroed items if the vector is shorter than that.
#define vector_slot(vector, index)                                                                 \
    ({                                                                                             \
        uint64_t index_ = (index);                                                                 \
        if (index_ >= (vector)->count) {                                                           \
            vector_reserve(vector, index_ + 1);                                                    \
            memset((vector)->items + (vector)->count, 0,                                           \
                   ((size_t)index_ + 1 - (vector)->count) * vector_item_size(vector));             \
            (vector)->count = (size_t)index_ + 1;                                                  \
        }                                                                                          \
        (vector)->items + index_;                                                                  \
    })

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

// Removes the first item and moves the rest down, so it suits only short queues.
#define vector_take_first(vector)                                                                  \
    ({                                                                                             \
        __auto_type first_ = (vector)->items[0];                                                   \
        memmove((vector)->items, (vector)->items + 1, --(vector)->count * sizeof(first_));         \
        first_;                                                                                    \
    })

#define vector_sort(vector, compare)                                                               \
    ({                                                                                             \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, vector_item_size(vector), compare);            \
    })

// In a vector sorted by `member`: how many items have it at or below `key`.
#define vector_upper_bound(vector, member, key)                                                    \
    ({                                                                                             \
        size_t low_ = 0, high_ = (vector)->count;                                                  \
        while (low_ < high_) {                                                                     \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            if ((vector)->items[middle_].member <= (key))                                          \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared.
#define vector_for_each(item, vector)                                                              \
    for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count;     \
         item++)

// Keeps, in order, the items for which `condition` holds. `condition` may release the items that it
// rejects.
#define vector_retain(item, vector, condition)                                                     \
    ({                                                                                             \
        size_t kept_ = 0;                                                                          \
        vector_for_each (item, vector)                                                             \
            if (condition)                                                                         \
                (vector)->items[kept_++] = *item;                                                  \
        (vector)->count = kept_;                                                                   \
    })
// NOLINTEND(bugprone-macro-parentheses)

#define vector_deinit(vector)                                                                      \
    ({                                                                                             \
        free((vector)->items);                                                                     \
        memset(vector, 0, sizeof(*(vector)));                                                      \
    })

struct id_vector VECTOR_OF(unsigned);
// Strings that the vector does not own.
struct text_vector VECTOR_OF(const char *);

static inline bool id_vector_contains(const struct id_vector *ids, unsigned id)
{
    vector_for_each (candidate, ids)
        if (*candidate == id)
            return true;
    return false;
}
