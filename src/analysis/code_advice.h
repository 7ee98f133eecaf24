// Why code has no names, no source lines or no instructions, and what would give it some.
//
// Each function returns a message: the cause, then a semicolon and the next step if there is one.
// The message assumes that the code lacks what is asked about, so call it only for such code.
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

// A warning reads "LACK MODULES: CAUSE; STEP". Modules with equal warnings share one line.
struct module_warning {
    const char *lack;         // Such as "no symbols for". NULL if there is nothing to warn of.
    const char *cause, *step; // Either may be NULL.
};

struct module_warning advise_on_module(const struct advised_module *subject);

const char *why_no_lines(const struct model *model, uint32_t module, struct arena *arena);
const char *why_no_instructions(const struct model *model, uint32_t module, struct arena *arena);
// For a pseudo-module such as idle time, returns why it has no code to list. Otherwise NULL.
const char *why_no_code(const struct model *model, uint32_t module);
