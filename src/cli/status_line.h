// The line that shows the progress of a recording or of other long work, when standard error is a
// terminal.
#pragma once

#include <stdbool.h>

#include "base/totals.h"

// A zeroed one is not showing.
struct status_line {
    bool showing;
    uint64_t next_update_ns;
};

// True a few times a second, if there is a terminal to draw on.
bool status_line_is_due(struct status_line *line, uint64_t elapsed_ns);
void status_line_draw(struct status_line *line, const char *text);
// Draws a recording's totals, if that is due.
void status_line_update(struct status_line *line, struct totals totals);
void status_line_clear(struct status_line *line);
