// Joins the periods of a rotated recording, or of several one after another, into one trace.
//
// Across a seam, threads and their waits go on as if there had been none. Where nothing was
// recorded between two periods, a note says so.
#pragma once

#include "rotation/period_file.h"
#include "rotation/row_copier.h"

// A join must not be moved once initialised.
struct join {
    struct row_copier copier;
    uint64_t origin_ns; // The position that becomes time 0.
    bool names_only;    // Lines and code are left out.

    size_t count; // The periods added so far. The next four fields describe the last.
    struct period_header header;
    uint64_t start_ns, length_ns;
    struct trace_end end; // Its time is 0 if the period has none.

    uint64_t sampling_period; // Of the latest period's first source.
    uint64_t pmc_sources;     // A hash of the PMC sources' names.
    size_t gap_count;
    uint64_t first_start_ns, joined_ns, gaps_ns;
    uint64_t first_gap_unix_ns;
    size_t unfinished_count;
};

void join_init(struct join *join, struct trace_writer *writer, uint64_t origin_ns, bool names_only);
void join_deinit(struct join *join);

// How long the period is, by the headers of its chunks.
uint64_t period_length_ns(struct trace_reader *reader);
// Whether the period has its index, which is written last.
bool period_is_sealed(struct trace_reader *reader);
// Periods must come in time order. A repeat of the last period is skipped.
MUST_CHECK struct error *join_add(struct join *join, const struct period_header *header,
                                  struct trace_reader *reader, const char *name);
// Writes the end, at `end_ns` if that is later than the last period's, and the index.
void join_finish(struct join *join, uint64_t end_ns);
