// An XML element, and the values in it. Names are matched in any letter case.
#pragma once

#include <stdint.h>
#include <strings.h>

#include "base/error.h"
#include "base/vector.h"

struct place {
    const char *path;
    unsigned line;
};

struct attribute {
    const char *name, *value;
    struct place place; // Differs from the element's if inherited.
};

struct element {
    const char *tag;
    struct place place;
    struct {
        const struct attribute *items;
        size_t count;
    } attributes;
    struct {
        const struct element *const *items;
        size_t count;
    } children;
    uint64_t descendant_count; // Set once resolved. A shared child counts at each use.
};

struct element_list VECTOR_OF(const struct element *);

// A failure whose message starts with FILE:LINE.
RETURNS_ERROR PRINTF_LIKE(2) struct error *error_at(struct place place, const char *format, ...);
// Puts FILE:LINE in front of `err`, which may be NULL.
MUST_CHECK struct error *error_placed(struct error *err, struct place place);

static inline bool same_name(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}

static inline bool element_is(const struct element *element, const char *tag)
{
    return same_name(element->tag, tag);
}

// NULL if there is none.
const struct element *element_child(const struct element *element, const char *tag);
// NULL if it is absent or empty.
const char *element_text(const struct element *element, const char *name);
MUST_CHECK struct error *element_required_text(const struct element *element, const char *name,
                                               const char **ret);

// Each function below leaves `*ret` as it is if the attribute is absent.
MUST_CHECK struct error *element_flag(const struct element *element, const char *name, bool *ret);
// Decimal, or hexadecimal after 0x.
MUST_CHECK struct error *element_number(const struct element *element, const char *name,
                                        uint64_t least, uint64_t most, uint64_t *ret);
// Gives the index in `choices`.
MUST_CHECK struct error *element_choice(const struct element *element, const char *name,
                                        const char *const *choices, size_t count, unsigned *ret);
