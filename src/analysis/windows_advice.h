// What code_advice.h says of a Windows image, whose names are in a PDB and whose code is not.
#pragma once

#include "analysis/code_advice.h"

struct module_warning advise_on_windows_image(const struct advised_module *subject);
const char *why_image_has_no_lines(const struct model_module *module, struct arena *arena);
const char *why_image_has_no_instructions(const struct model_module *module, struct arena *arena);
