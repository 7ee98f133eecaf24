#include "cli/status_line.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/outcome.h"

#define UPDATE_INTERVAL_NS (250 * NS_PER_MS)
#define ERASE_TO_END_OF_LINE "\x1b[K"

// A terminal that has been stopped with Ctrl-S must not stop us from draining.
static bool may_draw(void)
{
    const char *terminal = getenv("TERM");
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && !(terminal && text_equal(terminal, "dumb")) &&
           (foreground <= 0 || foreground == getpgrp()) &&
           poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 1;
}

bool status_line_is_due(struct status_line *line, uint64_t elapsed_ns)
{
    if (elapsed_ns < line->next_update_ns)
        return false;
    line->next_update_ns = elapsed_ns + UPDATE_INTERVAL_NS;
    return may_draw();
}

void status_line_draw(struct status_line *line, const char *text)
{
    line->showing = true;
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    // The cursor goes back to the start, so that the command's own output overwrites the line.
    fprintf(stderr, "\r%.*s" ERASE_TO_END_OF_LINE "\r", size.ws_col ? size.ws_col - 1 : 79, text);
}

void status_line_update(struct status_line *line, struct totals totals)
{
    if (!status_line_is_due(line, totals.elapsed_ns))
        return;
    AUTO_FREE char *counts = describe_counts(totals, ", ");
    AUTO_FREE char *text =
        text_format("recording: %.1f s, %s, %s lost, %s; Ctrl-C stops", seconds(totals.elapsed_ns),
                    counts, format_count(totals.lost_samples + totals.lost_events).text,
                    format_size(totals.trace_size).text);
    status_line_draw(line, text);
}

void status_line_clear(struct status_line *line)
{
    if (line->showing)
        fputs(ERASE_TO_END_OF_LINE, stderr);
    line->showing = false;
}
