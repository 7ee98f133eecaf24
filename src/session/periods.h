// Decides when a rotated recording starts a new period, and finishes the files of past periods.
//
// Finishing reads DWARF and is slow, so a forked child does it, as for a save. The child rewrites
// the period in large chunks with source lines and an index, replaces the file, and deletes the
// oldest files. If the child fails, the period's file stays as it was, with all of its rows.
#pragma once

#include "base/numbers.h"
#include "rotation/rotator.h"

#define MIN_PERIOD_NS NS_PER_SECOND

struct recorder;

// Zeroed options turn rotation off.
struct rotation_options {
    uint64_t period_ns;
    uint64_t keep_size; // 0 to delete nothing.
    const char *session;
};

// A zeroed struct is safe to deinit.
struct periods {
    struct rotator *rotator;
    uint64_t created_unix_ns; // Older files belong to an earlier session.
    uint64_t last_seam_ns, next_seam_ns;
    bool is_settled; // The previous period's file takes no more rows.
    struct written_periods waiting, finishing;
    int report_fd;      // Gets the child's report while `finishing` is not empty.
    uint64_t past_size; // The size of the folder's files, without the latest period.
};

// Call once the recorder has its ring and its writer.
void periods_init(struct recorder *recorder);
// Deletes old files. Call only once recording is on, since a session that fails to start must
// delete nothing.
void periods_start(struct recorder *recorder);
void periods_deinit(struct periods *periods);
// Call between two steps of recording.
void periods_advance(struct recorder *recorder);
// Call once recording has stopped. No other thread of the process may be running.
void periods_finish(struct recorder *recorder, bool discards_last);

void periods_correct_totals(const struct periods *periods, struct totals *totals);
// Returns why rows are waiting in memory, or else 0. `with_past` adds why any were lost earlier.
int periods_failure(const struct periods *periods, bool with_past);
