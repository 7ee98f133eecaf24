// Where frames of counters go, whether they are live or replayed.
#pragma once

#include "analysis/counters/summary.h"
#include "cli/output.h"
#include "render/counters/pdh.h"

// A zeroed one is an overview on a terminal, and rows elsewhere.
struct display_request {
    struct output output;
    char pdh_separator; // For a PDH log, instead of the output's format; or 0.
    bool rows, summary; // Each forces that form, whether or not the output is a terminal.
    bool clock;
};

struct display {
    const struct display_request *request;
    bool is_live;
    void *source;
    // NULL at the end. A frame lasts until the next call, which may wait if the source is live.
    const struct counter_frame *(*next_frame)(void *source);
    void (*finish)(void *source); // Adds the last warnings. May be NULL.
    struct counter_epoch epoch;
    struct answer answer; // The caller adds the headline.

    // The remaining members are private, and start at zero.
    FILE *file; // NULL for a workbook.
    size_t said_warnings;
    struct pdh_log log;
    struct counter_summary summary;
    size_t drawn_lines;
};

MUST_CHECK struct error *display_request_check(const struct display_request *request);

void display_deinit(struct display *display);
// For a PDH log whose counters are known ahead. Otherwise they are those of the first frame.
void display_expect(struct display *display, const struct counter_point *point);
// Shows frames until they end, there are as many as were asked for, or the output takes no more.
MUST_CHECK struct error *display_show(struct display *display);

// Says the answer's new warnings too, without spoiling the view. NULL at the end.
const struct counter_frame *display_next_frame(struct display *display);
void display_end_frames(struct display *display);
