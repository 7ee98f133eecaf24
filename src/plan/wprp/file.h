// A .wprp file, as profiles that are whole: each has what it inherits, and holds the collectors and
// providers that it refers to in place of the references.
#pragma once

#include "plan/remarks.h"
#include "plan/wprp/element.h"

struct definition {
    const struct element *written;
    const struct element *resolved; // NULL until resolved.
};

#define MAX_CHAIN_LENGTH 64

// A zeroed struct with `remarks` set has only the built-in definitions.
struct wprp {
    struct remarks *remarks;
    const char *path;
    const struct element *root;
    struct element_list profiles; // In the order of the file.

    struct string_pool keys;               // TAG:ID, with the tag as `definition_tag` gives it.
    VECTOR(struct definition) definitions; // By the number of the key.
    // The definitions being resolved, each needed by the one before.
    const struct element *chain[MAX_CHAIN_LENGTH];
    unsigned chain_length;
    uint64_t steps;
    struct arena arena;
};

// Every definition is resolved, so a mistake in one that no profile uses is found too.
MUST_CHECK struct error *wprp_load(struct wprp *file, const char *path, const char *encoding,
                                   struct remarks *remarks);
void wprp_deinit(struct wprp *file);

MUST_CHECK struct error *wprp_resolve_builtin(struct wprp *file, const char *id,
                                              const struct element **ret);

// The rest is for inheritance.c.

// What an element defines, or refers to if `*ret_is_reference`: EventProvider for an
// EventProviderId. NULL if it does neither.
const char *definition_tag(const struct element *element, bool *ret_is_reference);
// Finds and resolves the definition that `user` names.
MUST_CHECK struct error *wprp_resolve(struct wprp *file, const char *tag, const char *id,
                                      const struct element *user, const struct element **ret);
// Counts work, which inheritance can multiply far beyond the size of the file.
MUST_CHECK struct error *wprp_spend(struct wprp *file, size_t steps, struct place place);
