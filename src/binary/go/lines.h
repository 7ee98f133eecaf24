// Source lines and inlined calls from Go's tables.
#pragma once

#include "binary/go/module.h"
#include "binary/lines/lines.h"

// Answers for Go's functions, in place of what DWARF said of them: it spells generic functions in
// another way, and a program is to have the same names with it and without.
void go_add_lines(const struct go_module *module, struct line_job *job);
