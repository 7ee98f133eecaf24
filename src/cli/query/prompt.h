// Reads statements from a terminal, and runs each, until the user leaves.
#pragma once

#include "cli/output.h"
#include "sql/database.h"

// The traces must be loaded whole.
MUST_CHECK struct error *run_prompt(struct database *database, const struct output *output);
