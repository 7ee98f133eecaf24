// Tries a condition against the types of events that there are, to say why it fits none of them.
#pragma once

#include "base/string_pool.h"
#include "model/conditions.h"

// A field index that stands for the time from an activity's start to its stop.
#define ACTIVITY_DURATION (-2)

// To initialise, zero the struct and set `condition`.
struct candidates {
    const struct condition *condition;
    bool has_fit;
    struct error
        *mismatch; // The error for the first type with the right name and the wrong fields.
    struct string_pool others; // The other names, as PROVIDER:EVENT.
};

void candidates_deinit(struct candidates *candidates);

// Whether an event of this type could meet the condition. `ret_fields` may be NULL.
bool candidates_offer(struct candidates *candidates, const struct event_type *type,
                      int ret_fields[MAX_COMPARISONS]);
// Returns NULL if some type fitted. If no type had the name, the error is "ABSENCE PROVIDER:EVENT",
// with near matches or else `advice`, and its number is ENOENT.
MUST_CHECK struct error *candidates_explain(struct candidates *candidates, const char *absence,
                                            const char *advice);
