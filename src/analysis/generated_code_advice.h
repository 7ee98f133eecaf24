// What to do about generated code without names, for the runtime that made it.
#pragma once

#include "analysis/code_advice.h"

struct module_warning advise_on_generated_code(const struct advised_module *subject);
