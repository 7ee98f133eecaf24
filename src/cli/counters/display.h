// Where frames of counters go, whether they are live or replayed.
#pragma once

#include "analysis/counters/summary.h"
#include "cli/output.h"
#include "render/counters/pdh.h"
#include "render/counters/rows.h"

// A zeroed one is an overview on a terminal, and rows elsewhere.
struct display_request {
    struct output output;
    char pdh_separator; // For a PDH log, instead of the output's format; or 0.
    bool rows, summary; // That, on a terminal or not.
    bool clock;
};

struct display {
    const struct display_request *request;
    bool is_live;
    struct counter_epoch epoch;
    struct answer answer; // Its headline is the caller's to add.

    // Its own, and zero at first.
    enum {
        DISPLAY_ROWS,
        DISPLAY_PDH,
        DISPLAY_WORKBOOK,
        DISPLAY_SUMMARY, // At the end.
        DISPLAY_VIEW,    // The same, drawn again for each frame.
    } kind;
    FILE *file;
    int failure; // Of a write.
    size_t said_warnings;
    uint64_t row_count;
    struct counter_rows rows;
    struct pdh_log log;
    bool has_columns;
    struct counter_summary summary;
    size_t drawn_lines;
};

MUST_CHECK struct error *display_request_check(const struct display_request *request);

void display_deinit(struct display *display);
MUST_CHECK struct error *display_open(struct display *display);
// For a PDH log whose counters are known ahead. Otherwise they are those of the first frame.
void display_expect(struct display *display, const struct counter_point *point);
// False if it can take no more: it has all that was asked for, or cannot be written to.
bool display_add(struct display *display, const struct counter_frame *frame);
// Says those of the answer's warnings that are new, without spoiling the view.
void display_say_warnings(struct display *display);
// Completes the document.
MUST_CHECK struct error *display_close(struct display *display);
