// Why a CPython interpreter's stacks have no Python frames.
#pragma once

#include "analysis/code_advice.h"

// Debug symbols are not what its users lack.
bool is_python_interpreter(const struct model_module *module);
struct module_warning advise_on_python(const struct advised_module *subject);
