// --session NAME, which stands in the place of a trace's path as the label "session NAME".
#pragma once

#include "base/arena.h"
#include "cli/options.h"

// `parse` is given the name, and makes a label of it.
void add_session_option(struct cli_options *options, option_parser *parse, void *target);
MUST_CHECK struct error *make_session_label(const char *name, struct arena *arena,
                                            const char **ret);
// The session's name, or NULL for a file's path.
const char *session_in_label(const char *path);
