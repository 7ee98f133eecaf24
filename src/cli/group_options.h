// --by and --histogram, for the commands that group a table's rows.
#pragma once

#include "cli/output.h"
#include "tables/group_by.h"

// `key_help` says which keys there are.
void add_group_options(struct cli_options *options, struct group_request *request,
                       const char *key_help);

// Finishes the groups, and adds as many as the output should show.
void add_groups(struct row_groups *groups, const struct group_request *request,
                enum group_figures figures, const struct output *output, struct answer *answer);
