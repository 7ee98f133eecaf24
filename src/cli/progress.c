#include "cli/progress.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/status_line.h"
#include "os/clock.h"

#define DELAY_NS (500 * NS_PER_MS)

// The callback has no context, as the terminal belongs to the whole process. Each thread times its
// own work.
static _Thread_local struct {
    struct status_line line;
    uint64_t start_ns; // 0 between two pieces of work.
    bool has_yielded;
} progress;

void show_progress(const char *task, uint64_t done, uint64_t total)
{
    if (!task || progress.has_yielded) {
        status_line_clear(&progress.line);
        progress.start_ns = 0;
        return;
    }
    uint64_t now_ns = clock_now_ns();
    if (!progress.start_ns) {
        progress.start_ns = now_ns;
        progress.line.next_update_ns = DELAY_NS;
    }
    uint64_t elapsed_ns = now_ns - progress.start_ns;
    if (!status_line_is_due(&progress.line, elapsed_ns))
        return;
    AUTO_FREE char *text =
        total ? text_format("%s: %.0f%%, %.1f s", task, percent_of(minimum(done, total), total),
                            seconds(elapsed_ns))
              : text_format("%s: %.1f s", task, seconds(elapsed_ns));
    status_line_draw(&progress.line, text);
}

void progress_yield_to_output(void)
{
    struct stat status;
    progress.has_yielded = isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &status) < 0 ||
                           S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    progress_end();
}
