// Tables of events with a typed column for each field, after the columns of `event_table`.
#pragma once

#include "tables/definition.h"

// Types that share a provider and a name: an activity's start and stop, or several sites in a
// program. A field's column is null for the types that lack it, and has the type COLUMN_ANY if they
// disagree.
//
// A field with the name of a column that all of SQL's tables of events have, such as pid, is
// fields.pid. `opcode`, `level`, `keywords`, `function` and `pool` give way instead: event.level.
const struct table_definition *event_table_of_kind(const char *name, const struct model *model,
                                                   const struct id_vector *types,
                                                   struct arena *arena);
// All events, with a last column for each of `names` that is a field. `filter` says whose fields
// give the columns their types, and can stand beside a column such as `level`. In a live trace,
// whose types are yet to come, each name of no other column is a field.
const struct table_definition *event_table_with_fields(const struct model *model,
                                                       const struct event_filter *filter,
                                                       const struct text_vector *names,
                                                       struct arena *arena);
// A column's name without any "fields." before it.
const char *field_name_of_column(const char *name);
