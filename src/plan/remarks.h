// What to tell the user about the profiles behind a plan: which they were, and which parts were
// left out.
#pragma once

#include "base/string_pool.h"

enum omission_kind {
    OMITTED_SETTING,  // The same events are recorded without the setting.
    OMITTED_EVENTS,   // Linux has no such events.
    OMITTED_HERE,     // Linux has the events, but this machine or session does not.
    OMITTED_REQUIRED, // Like OMITTED_HERE, in a profile that says Strict.
};

struct omission {
    enum omission_kind kind;
    const char *part; // Such as keyword, stacks or setting.
    const char *name;
    const char *reason; // NULL if it has no meaning on Linux.
};

// A zeroed struct is empty. The remarks keep their own copy of every text.
struct remarks {
    struct text_vector profiles; // Each as FILE!ID, or the ID of one of WPR's own.
    VECTOR(struct omission) omissions;
    struct text_vector warnings;
    struct string_pool omitted_names, texts;
};

void remarks_deinit(struct remarks *remarks);

void remarks_add_profile(struct remarks *remarks, const char *name);
// Each name is listed once, with the most serious of its kinds.
void remarks_omit(struct remarks *remarks, struct omission omission);
// Each text is given once.
PRINTF_LIKE(2) void remarks_warn(struct remarks *remarks, const char *format, ...);

// Fails if a recording may not start without something that was left out.
MUST_CHECK struct error *remarks_check(const struct remarks *remarks, bool strict);
// Adds a warning for each reason why something was left out, with all the names that share it.
void remarks_warn_of_omissions(struct remarks *remarks);
