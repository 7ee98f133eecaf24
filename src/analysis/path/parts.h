// What the reports of paths and of locks share.
#pragma once

#include "analysis/path/tally.h"
#include "table/table.h"

// The columns process, thread, tid, state, function and reason. The tid is null for several
// threads.
void put_path_columns(struct table *table, const struct schedule *schedule,
                      const struct path_row *row);
// Whether the schedule has waits, and none of them has a stack.
bool schedule_lacks_stacks(const struct schedule *schedule);
// Names what the trace lacks, and the flag that records it.
void add_schedule_warnings(const struct schedule *schedule, struct answer *answer);

static inline const char *lock_label(const struct schedule *schedule, uint32_t lock)
{
    return schedule->causes.contended_locks.items[lock].label;
}
