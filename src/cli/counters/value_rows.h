// The table `counters`: a row for each value, made as its frame comes.
#pragma once

#include "cli/counters/display.h"

struct row_cursor *value_rows_create(struct display *display);
