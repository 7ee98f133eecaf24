// Why code has no source lines or no instructions, and what would give it some.
//
// Each is a message: the cause, and after a semicolon the next step, if there is one. It is true of
// any code of the module that lacks them, so a caller asks only about such code.
#pragma once

#include "model/model.h"

const char *why_no_lines(const struct model *model, uint32_t module, struct arena *arena);
const char *why_no_instructions(const struct model *model, uint32_t module, struct arena *arena);
// Why what stands for a function in the module is no code that could be listed, or NULL if it is.
const char *why_no_code(const struct model *model, uint32_t module);
