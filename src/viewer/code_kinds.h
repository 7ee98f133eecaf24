// What the page colours code by.
#pragma once

#include "model/model.h"

static inline const char *code_kind_of(const struct model_module *module)
{
    return module->kind == MODULE_KERNEL ? "kernel" : module->kind == MODULE_IDLE ? "idle" : "user";
}
