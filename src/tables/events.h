// Tables of events with a typed column for each field, after the columns of `event_table`.
#pragma once

#include "tables/definition.h"

// Defines the table for event types that share a provider and a name: an activity's start and stop,
// or several sites in a program. A field's column is null for the types that lack it, and has the
// type COLUMN_ANY if they disagree.
//
// A field named like a fixed column, such as pid, becomes fields.pid. For `opcode`, `level`,
// `keywords`, `function` and `pool`, the fixed column is renamed instead: event.level.
const struct table_definition *event_table_of_kind(const char *name, const struct model *model,
                                                   const struct id_vector *types,
                                                   struct arena *arena);
// Defines a table of all events, with an extra column for each of `names` that is a field. The
// event types that `filter` allows decide a column's type, and whether a name such as `level` means
// a field. In a live trace, whose types are not known yet, any name of no fixed column is a field.
const struct table_definition *event_table_with_fields(const struct model *model,
                                                       const struct event_filter *filter,
                                                       const struct text_vector *names,
                                                       struct arena *arena);
// A column's name without any "fields." before it.
const char *field_name_of_column(const char *name);
