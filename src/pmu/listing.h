// The events of this machine, as a table.
#pragma once

#include "pmu/catalog.h"
#include "table/table.h"

// A zeroed query lists the usual events.
struct source_query {
    struct pmu_additions additions;
    struct text_vector names; // Names or shell patterns. Empty for all in `sets`.
    unsigned sets;            // enum pmu_name_set
};

// Adds the table `sources`.
MUST_CHECK struct error *list_sources(const struct source_query *query, struct answer *answer);
