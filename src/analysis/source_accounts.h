// How far each source of samples can be trusted.
#pragma once

#include "select/selection.h"

enum source_status {
    STATUS_COUNTED,
    STATUS_ESTIMATE, // The source was multiplexed or throttled, or lost samples.
    STATUS_NOT_COUNTED,
};

extern const char *const source_status_names[];

enum source_status source_status_of(const struct model *model, uint32_t id);
// Whether there is more to say of the sources than a timer's rate.
bool has_notable_sources(const struct model *model);

// Adds a line for each source of the selection.
void add_source_headlines(const struct selection *selection, struct answer *answer);
// Adds the table `sources`.
struct table *add_source_table(const struct selection *selection, struct answer *answer);
// Warns of sources that are estimates or were not counted, and of samples that fall short of a
// count.
void add_source_warnings(const struct model *model, struct answer *answer);
