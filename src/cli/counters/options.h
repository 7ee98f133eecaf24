// Options that several commands have for counters.
#pragma once

#include "cli/options.h"
#include "import/pdh/log.h"

option_parser option_counter_path;  // struct path_list
option_parser option_counter_file;  // struct path_list
option_parser option_reading_count; // uint64_t, above zero

// --dates, --decimal, --time-zone and --encoding.
void add_log_options(struct cli_options *options, struct log_spelling *spelling);
