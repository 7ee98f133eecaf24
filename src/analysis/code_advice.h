// Why code has no names, no source lines or no instructions, and what would give it some.
//
// Each is a message: the cause, and after a semicolon the next step, if there is one. It is true of
// any code of the module that lacks them, so a caller asks only about such code.
#pragma once

#include "model/model.h"

// A module that is on the selected stacks.
struct advised_module {
    const struct model *model;
    const struct model_module *module;
    bool has_unnamed_frames;
    const char *trace_path; // For the commands that a step quotes.
    struct arena *arena;    // For the warning's text.
};

// It reads "LACK MODULES: CAUSE; STEP". Modules whose warnings are equal share one.
struct module_warning {
    const char *lack;         // Such as "no symbols for". NULL if there is nothing to warn of.
    const char *cause, *step; // Either may be NULL.
};

struct module_warning advise_on_module(const struct advised_module *subject);

const char *why_no_lines(const struct model *model, uint32_t module, struct arena *arena);
const char *why_no_instructions(const struct model *model, uint32_t module, struct arena *arena);
// Why what stands for a function in the module is no code that could be listed, or NULL if it is.
const char *why_no_code(const struct model *model, uint32_t module);
