// Finds the critical path: the stretches of work and waiting that, end to end, made a span as long
// as it was.
//
// The walk starts at the end of the span and goes back in time along one thread. Where another
// thread woke or started that one, the walk moves to the waker. It stays there even past the start
// of the wait, since the waiter would have had to wait for that work anyway. It returns to the
// waiter in three cases:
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

// Calls `visit` for each stretch, from the last to the first. The stretches cover `range` exactly,
// and the path ends on `thread`. If `lock` is not 0, every stretch has that lock.
void walk_path(struct schedule *schedule, uint32_t thread, struct time_range range, uint32_t lock,
               stretch_visitor *visit, void *context);
// Visits the stretches of the paths of all the spans, in no order.
void walk_sum_of_paths(struct schedule *schedule, const struct subject_spans *spans,
                       stretch_visitor *visit, void *context);
