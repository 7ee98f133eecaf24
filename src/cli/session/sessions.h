// The state of sessions, for `sessions` and `wpr -status`.
#pragma once

#include "cli/output.h"

MUST_CHECK struct error *show_sessions(const struct text_vector *names, const char *if_none,
                                       const struct output *output, struct answer *answer);
