// Source lines and inlined calls from Go's tables.
#pragma once

#include "binary/go/module.h"
#include "binary/lines/lines.h"

// Answers the query for Go's functions, replacing DWARF's answers. DWARF spells generic functions
// differently, and a program must have the same names with and without it.
void go_add_lines(const struct go_module *module, struct line_job *job);
