// Describes functions for probing/function_facts.h. This is the part that runs in the child.
#pragma once

#include "binary/lines/lines.h"

// The answer is a run of these tags, each followed by its fields.
enum function_fact {
    FACT_INLINED, // A name, and a count of places.
    // An address and a count; and that many times the members of a `struct declared_value`.
    FACT_DECLARATION,
};

// The query's addresses are those of functions.
void dwarf_describe_functions(struct debug_info *info, const struct line_query *query,
                              struct buffer *answer);
