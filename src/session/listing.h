// The state of sessions, as tables.
#pragma once

#include "table/table.h"

// Adds the main table `sessions` and the table `saves`, and returns the latter. Unknown names are
// skipped.
struct table *add_session_tables(const struct text_vector *names, bool with_arguments,
                                 struct answer *answer);
