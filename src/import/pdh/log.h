// A counter log from Windows' PerfMon, typeperf or relog, in PDH-CSV or PDH-TSV.
//
// The first row names the counters, and each other has a time and their values. Many logs have been
// through a spreadsheet since, so the separator, the dates and the numbers are worked out from the
// whole file. Where that leaves two readings, it is an error that names the option to settle it.
#pragma once

#include "base/bytes.h"
#include "import/pdh/dates.h"
#include "import/pdh/numbers.h"

// Zeroed options detect everything from the file.
struct log_spelling {
    const char *encoding, *time_zone;
    enum date_order dates;
    enum decimal_mark decimal;
};

// Whether a file that starts with these bytes is a counter log.
bool is_counter_log(struct bytes start);

// Writes a trace whose time zero is the log's first row. Anything skipped or repaired becomes a
// note. `saved` is emptied as early as possible, to free memory. `output_fd` stays the caller's.
MUST_CHECK struct error *import_counter_log(struct buffer *saved,
                                            const struct log_spelling *spelling, int output_fd);
