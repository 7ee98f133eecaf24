// One profile as a tree of parts: nodes of its shape going down, or routes of an ascent going up.
#pragma once

#include "viewer/stacks/ascent.h"
#include "viewer/stacks/profile.h"

struct outline {
    struct profile *profile;
    struct ascent *ascent; // NULL going down.
    bool owns_ascent;
    // Going up, by origin: the weight that starts there, and the self part of that weight.
    const struct weight *sources[2];
    struct weight *claims, *selves;
    // By position, the prefix sums of both `sources`, as of `version` of the ascent.
    struct weight *sums[2];
    uint64_t version;
    struct id_vector roots; // The parts that make the root.
};

struct outline_request {
    bool is_upward;
    // The function to start from, or NULL for the whole profile; and its module, or NULL for any.
    const char *function, *module;
};

static inline enum profile_form outline_needs(struct outline_request request)
{
    return request.is_upward && !request.function ? PROFILE_OF_SELVES : PROFILE_OF_TOTALS;
}

// Takes ownership of `profile`, which must have the form that `outline_needs` gives. A sample
// counts once, however often the function is on its stack: from the outermost call going down, and
// from the innermost going up.
void outline_init(struct outline *outline, struct profile *profile, struct outline_request request);
void outline_deinit(struct outline *outline);

const struct call_symbol *outline_symbol(const struct outline *outline, uint32_t part);
struct weight outline_total(struct outline *outline, uint32_t part);
// Going up, the self weight is the time in the code of the function that the tree starts from.
struct weight outline_self(struct outline *outline, uint32_t part);
// Appends the children of `part` that have a weight.
void outline_children(struct outline *outline, uint32_t part, struct id_vector *ret);
