// Folded stacks, as flame graph tools read them: "main;parse;read 42", a line for each stack.
#pragma once

#include <stdio.h>

#include "analysis/call_tree.h"

// `root`, unless it is NULL, is a frame to put above every stack.
// `source` is that of the samples, or NULL if there are several. Waits are given in microseconds.
void render_folded(const struct call_tree *tree, const char *root,
                   const struct model_source *source, FILE *out);
