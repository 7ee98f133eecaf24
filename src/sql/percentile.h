// percentile(value, P): the least value that has P percent of the values at or below it.
#pragma once

#include "sql/sqlite.h"

void add_percentile_function(sqlite3 *connection);
