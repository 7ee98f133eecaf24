// The providers of running programs.
#pragma once

#include "base/error.h"
#include "table/table.h"

struct provider_query {
    struct id_vector pids; // Empty for every process that we may look into.
    const char *provider;  // A name or a GUID; NULL for all.
};

// Adds the tables `providers`, by process, and `events`, with their schemas.
MUST_CHECK struct error *list_providers(const struct provider_query *query, struct answer *answer);
