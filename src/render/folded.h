// Folded stacks, as flame graph tools read them: "main;parse;read 42", a line for each stack.
#pragma once

#include <stdio.h>

#include "analysis/call_tree.h"

// `root`, unless it is NULL, is a frame to put above every stack.
// `period_ns` is that of the timer that the samples are of, or 0.
void render_folded(const struct call_tree *tree, const char *root, uint64_t period_ns, FILE *out);
