// Says in words what most of a path's time went to.
#pragma once

#include "analysis/path/tally.h"
#include "base/text.h"

// Appends a sentence for each of the few largest parts. The rows are sorted, and the texts are in
// `arena`.
void describe_path(const struct schedule *schedule, const struct path_rows *rows, uint64_t total_ns,
                   struct arena *arena, struct text_vector *ret);
// Such as "auditor ran audit", in `arena`.
const char *describe_path_row(const struct schedule *schedule, const struct path_row *row,
                              struct arena *arena);
// As format_duration, but to three digits if it is under a millisecond.
struct short_text format_span(uint64_t ns);
