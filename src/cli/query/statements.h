// Runs SQL, and writes its results.
#pragma once

#include "cli/output.h"
#include "sql/script.h"

// Checks the script's text, and adds a table to the script's answer for each result. `text_rows` is
// the limit for text without --top, or 0.
MUST_CHECK struct error *prepare_statements(struct script *script, const struct output *output,
                                            uint64_t text_rows);
// Once the traces are loaded.
MUST_CHECK struct error *run_statements(struct script *script, const struct output *output);
MUST_CHECK struct error *show_schema(const struct database *database, const struct output *output);
