// What to say when a trace, or a selection of it, has none of what was asked for.
#pragma once

#include "model/model.h"

// Returns the next step to suggest: `how_to_record`, unless the trace is an extract, whose filter
// may be the cause. The caller frees the result.
char *absence_advice(const struct model *model, const char *how_to_record);
// Returns the error "PATH holds no WHAT", with the advice of `absence_advice`.
RETURNS_ERROR struct error *absence_error(const struct model *model, const char *path,
                                          const char *what, const char *how_to_record);
