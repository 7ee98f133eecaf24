// A script's function has no instructions, so it is annotated line by line.
#pragma once

#include "annotate/source_text.h"
#include "select/selection.h"

// Adds the table `lines`: each line's own samples, and those of all that it called.
void annotate_script_function(const struct selection *selection, uint32_t function,
                              struct source_text *sources, struct answer *answer);
