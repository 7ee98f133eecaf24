// The tables of one trace.
#pragma once

#include "tables/definition.h"

struct catalog {
    // The fixed tables, and then one for each kind of event, named PROVIDER:EVENT. A name that
    // differs from an earlier one only in case gets a suffix such as #2.
    VECTOR(const struct table_definition *) tables;
    struct arena arena;
};

// No part of the model need be loaded. The model must outlive the catalog.
void catalog_init(struct catalog *catalog, const struct model *model);
void catalog_deinit(struct catalog *catalog);
