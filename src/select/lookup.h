// Finds what a user means by a name. When there is no such thing, the error lists the near ones.
#pragma once

#include "model/model.h"

// `kind` is a key of report --by, and `names` are those that the trace has.
RETURNS_ERROR struct error *lookup_failure(const char *kind, const char *typed,
                                           const struct text_vector *names);

// Takes a module's name or path, or its name without brackets or a suffix: `libc`, `kernel`; and
// a kernel module's file name. Gives the model's own pointer to the name.
MUST_CHECK struct error *lookup_module(const struct model *model, const char *typed,
                                       const char **ret);
// Appends each that is named in `typed`, once.
MUST_CHECK struct error *lookup_modules(const struct model *model, const struct text_vector *typed,
                                        struct text_vector *ret);
// Takes a function's name, with or without its parameters, or as NAME@0xADDRESS. Appends the id of
// each that has it.
MUST_CHECK struct error *lookup_functions(const struct model *model, const char *typed,
                                          struct id_vector *ret);
// A source's id, or 0 if there is none. Letter case and modifiers such as :u may be left out.
uint32_t find_source(const struct model *model, const char *typed);
