// The state of sessions, as tables.
#pragma once

#include "table/table.h"

// Adds the main table `sessions`, and `saves`, which it returns. A name that no session has is
// passed over.
struct table *add_session_tables(const struct text_vector *names, bool with_arguments,
                                 struct answer *answer);
