// Tells a mistyped counter path from one whose counter has not appeared yet.
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct counter_absence {
    struct error *reason; // NULL if the path matches something now. The caller owns it.
    bool is_likely_typo;  // The object or counter is missing, and one with nearly that name exists.
};

// Returns an error for a path that can never match.
MUST_CHECK struct error *check_counter_absence(const char *path, struct counter_absence *ret);
