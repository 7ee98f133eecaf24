// Why a CPython interpreter's stacks have no Python frames.
#pragma once

#include "analysis/code_advice.h"

// An interpreter's users need Python frames, so they get no advice about debug symbols.
bool is_python_interpreter(const struct model_module *module);
struct module_warning advise_on_python(const struct advised_module *subject);
