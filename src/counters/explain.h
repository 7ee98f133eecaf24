// Explains why a path matches nothing.
#pragma once

#include "counters/path.h"

// The names to choose from. All but `objects` belong to the objects that the path matches.
struct counter_choices {
    struct text_vector objects, counters;
    struct text_vector instances; // As a path spells them.
    bool has_instances;
};

void counter_choices_deinit(struct counter_choices *choices);

// NULL if the object and the counter exist, and the path has an instance exactly when it needs one.
MUST_CHECK struct error *counter_explain_shape(const struct counter_path *path,
                                               const struct counter_choices *choices,
                                               const char *place);
// For a path of the right shape.
RETURNS_ERROR struct error *counter_explain_instance(const struct counter_path *path,
                                                     const struct counter_choices *choices,
                                                     const char *place);
