// What a profile is called, and which of a file's profiles a name means.
#pragma once

#include "plan/wprp/file.h"

extern const char *const detail_levels[2]; // The level that wins a tie is first.
extern const char *const logging_modes[2]; // File, then Memory.

struct profile_label {
    const char *name, *detail, *mode;
};

MUST_CHECK struct error *check_profile_label(const struct element *profile);
// What the profile does not say is taken from its id, or is Verbose and File.
struct profile_label profile_label(const struct element *profile);

// `name` is NAME[.DETAIL[.MODE]] or an id, in any letter case; or NULL for the file's default.
MUST_CHECK struct error *wprp_choose(const struct wprp *file, const char *name, bool in_memory,
                                     const struct element **ret);
