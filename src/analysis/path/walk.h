// Finds the critical path: the stretches of work and waiting that, end to end, made a span as long
// as it was.
//
// The walk starts at the end of the span, and goes back in time along one thread. Where that was
// woken or started by another, it goes on along that one. It stays there even past the time at
// which the wait began, since work that was under way then is what the waiter would have had to
// wait for anyway. It returns to the waiter in three cases:
//
// - The waker was idle when the wait began. Until then, it was the waiter that was late. A job
//   that sleeps, or a stage of a pipeline that does, is not idle.
// - The wait was brief, as lateness.h explains.
// - The wait was for a lock. Its time is divided at the lock's releases, and each part goes to the
//   thread that released it then. The last waker may have held it only for a moment.
#pragma once

#include "analysis/path/schedule.h"
#include "analysis/path/subject.h"

struct stretch {
    uint64_t start_ns, end_ns;
    uint32_t cause;
    uint32_t lock;   // Among the contended locks: the one that is being waited for meanwhile, or 0.
    uint64_t weight; // How many paths it stands for, which is 1 except in a sum.
};

typedef void stretch_visitor(void *context, const struct stretch *stretch);

// Shows `visit` the stretches from the last to the first. They cover `range` exactly. `thread` is
// where it ends. If `lock` is not 0, every stretch has it.
void walk_path(struct schedule *schedule, uint32_t thread, struct time_range range, uint32_t lock,
               stretch_visitor *visit, void *context);
// Visits the stretches of the paths of all the spans, in no order.
void walk_sum_of_paths(struct schedule *schedule, const struct subject_spans *spans,
                       stretch_visitor *visit, void *context);
