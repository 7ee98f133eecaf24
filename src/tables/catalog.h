// The tables of one trace.
#pragma once

#include "tables/definition.h"

struct catalog {
    // Those that every trace has, and then one for each kind of event, named PROVIDER:EVENT. No two
    // names differ only in letter case: a later one ends in #2.
    VECTOR(const struct table_definition *) tables;
    struct arena arena;
};

// It needs no part of the model, which must outlive it.
void catalog_init(struct catalog *catalog, const struct model *model);
void catalog_deinit(struct catalog *catalog);
