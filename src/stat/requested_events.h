// The argument of `stat -e`: events, some of them in groups, as in {cycles,instructions}:u,faults.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct requested_event {
    const char *name; // With the modifiers of its group.
    unsigned group;   // From 1, or 0 for none.
};

// A zeroed list is empty.
struct requested_events {
    VECTOR(struct requested_event) events;
    unsigned group_count;
    struct arena arena;
};

// Appends the events in `text`. A name is kept once in each group, and once outside them.
MUST_CHECK struct error *requested_events_parse(struct requested_events *list, const char *text);
void requested_events_deinit(struct requested_events *list);
