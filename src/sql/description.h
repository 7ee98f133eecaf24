// What `query --schema` says.
#pragma once

#include "sql/schema.h"

// Adds the table `schema`: a row for each column of each table. For people, each table is a
// section of its own, and the functions follow.
void add_schema_tables(const struct sql_schema *schema, bool is_for_people, struct answer *answer);
