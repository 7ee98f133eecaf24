// --save-when, and the options that go with it.
#pragma once

#include "session/triggers/needs.h"

// For a time or a limit that was not given.
#define TRIGGER_DEFAULT UINT64_MAX

struct trigger_options {
    VECTOR(struct condition) conditions;
    VECTOR(struct feasibility) feasibilities; // One for each condition, after completion.
    uint64_t before_ns, after_ns, cool_down_ns, max_saves;
    struct arena arena;
};

// Completes the plan first, and then adds what the conditions need, so that their needs never
// replace the default profile.
MUST_CHECK struct error *trigger_options_complete(struct trigger_options *triggers,
                                                  struct plan *plan, bool is_circular);
void trigger_options_deinit(struct trigger_options *triggers);

// Fails if a condition cannot fire here, and warns if it may not. `has_session` allows marks.
MUST_CHECK struct error *trigger_options_check(const struct trigger_options *triggers, bool strict,
                                               bool has_session, warning_sink *warn);
// Adds rows to the table of `plan_describe`.
void trigger_options_describe(const struct trigger_options *triggers, struct answer *answer);
