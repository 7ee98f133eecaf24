// The options that say what to record, and of whom.
#pragma once

#include "cli/options.h"
#include "plan/profiles.h"

void add_plan_options(struct cli_options *options, struct plan *plan,
                      struct profile_request *profiles);
// Those of them that `stat` has too.
void add_process_options(struct cli_options *options, struct plan *plan);
void add_duration_option(struct cli_options *options, struct plan *plan);
// For the commands that start one.
void add_user_option(struct cli_options *options, const char **user);
