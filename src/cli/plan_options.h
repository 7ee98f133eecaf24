// The options that say what to record, and of whom.
#pragma once

#include "cli/options.h"
#include "plan/profiles.h"

void add_plan_options(struct cli_options *options, struct plan *plan,
                      struct profile_request *profiles);
// These two add the options that `stat` shares.
void add_process_options(struct cli_options *options, struct plan *plan);
void add_duration_option(struct cli_options *options, struct plan *plan);
// For the commands that can run a program.
void add_user_option(struct cli_options *options, const char **user);
