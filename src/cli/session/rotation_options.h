// --rotate and --keep of `kerntide start`.
#pragma once

#include "cli/record_options.h"

void add_rotation_options(struct cli_options *options, struct rotation_options *rotation);
// Call once the other options are complete.
MUST_CHECK struct error *rotation_options_check(const struct record_options *options);
// Creates a rotating session's folder, and sets `options->path` to its name with a trailing slash.
// `*ret_new_folder` gets the folder's path if it did not exist.
MUST_CHECK struct error *prepare_rotation(const char *session, struct record_options *options,
                                          struct arena *arena, char **ret_new_folder);
// Removes the new folder if it is still empty, and frees the path, which may be NULL.
void remove_unused_folder(char **path);
void say_rotation_started(const char *session, const struct record_options *options);
