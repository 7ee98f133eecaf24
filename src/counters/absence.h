// For those who wait for counters: tells a path that is mistyped from one that is early.
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct counter_absence {
    struct error *reason; // NULL if the path matches something now. The caller owns it.
    bool
        is_likely_typo; // Its object or its counter is missing, and one of nearly that name is not.
};

// The error is for a path that can never match.
MUST_CHECK struct error *check_counter_absence(const char *path, struct counter_absence *ret);
