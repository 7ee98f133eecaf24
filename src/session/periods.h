// Decides when a rotated recording starts a new period, and finishes the files of past ones.
//
// Finishing takes DWARF and time, so a forked child does it, as for a save. The child writes the
// period anew in large chunks, with its lines and its index, puts that in the file's place, and
// deletes the oldest files. If it fails, the period's file stays as it was, with all of its rows.
#pragma once

#include "base/numbers.h"
#include "rotation/rotator.h"

#define MIN_PERIOD_NS NS_PER_SECOND

struct recorder;

// A zeroed one asks for no rotation.
struct rotation_options {
    uint64_t period_ns;
    uint64_t keep_size; // 0 to delete nothing.
    const char *session;
};

// A zeroed one holds nothing.
struct periods {
    struct rotator *rotator;
    uint64_t created_unix_ns; // Files from before then are an earlier session's.
    uint64_t last_seam_ns, next_seam_ns;
    bool is_settled; // The period before the last seam has ended.
    struct written_periods waiting, finishing;
    int report_fd;      // From the child, while there are `finishing` ones.
    uint64_t past_size; // Of the folder's files, without the latest period.
};

// Once the recorder has its ring and its writer.
void periods_init(struct recorder *recorder);
// Once recording is on, since a session that fails to start must delete nothing.
void periods_start(struct recorder *recorder);
void periods_deinit(struct periods *periods);
// Between two steps of recording.
void periods_advance(struct recorder *recorder);
// Once recording has stopped. It needs the process to have no other thread at work.
void periods_finish(struct recorder *recorder, bool discards_last);

void periods_correct_totals(const struct periods *periods, struct totals *totals);
// Why rows are waiting in memory or were lost: an errno, or 0.
int periods_failure(const struct periods *periods);
