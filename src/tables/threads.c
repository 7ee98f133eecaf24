#include "analysis/waits/waits.h"
#include "tables/scan.h"

enum {
    THREAD,
    START = THREAD + THREAD_COLUMN_COUNT,
    END,
    LIFETIME,
    RUNNING, // In the order of `enum thread_activity`.
    WAITS = RUNNING + ACTIVITY_COUNT,
    PREEMPTIONS,
};

static const struct column columns[] = {
    THREAD_COLUMNS,
    DESCRIBED("start_ns", COLUMN_COUNT, "When it started, or 0 if it was running already."),
    DESCRIBED("end_ns", COLUMN_COUNT, "When it ended, or else the trace did."),
    DESCRIBED("lifetime_ms", COLUMN_REAL, "How much of the selected time it lived."),
    DESCRIBED("running_ms", COLUMN_REAL,
              "Its time on a CPU; like the rest, null without context switches."),
    DESCRIBED("ready_ms", COLUMN_REAL, "The time that it waited for a CPU."),
    DESCRIBED("blocked_ms", COLUMN_REAL, "The time that it waited for anything else."),
    DESCRIBED("waits", COLUMN_COUNT, "How often it blocked."),
    DESCRIBED("preemptions", COLUMN_COUNT, "How often it lost its CPU while it could run."),
};

struct thread_scan {
    struct scan scan;
    struct string_pool texts;
    struct selected_spans spans;
    VECTOR(struct thread_times) times; // By id.
    bool has_switches;
};

static void init(struct row_cursor *rows)
{
    struct thread_scan *self = (struct thread_scan *)rows;
    self->has_switches = timeline_has_switches(self->scan.model);
    vector_slot(&self->times, self->scan.model->threads.count - 1);
    selected_spans_init(&self->spans, self->scan.selection, &self->texts);
    for (const struct span *span; self->has_switches && (span = selected_spans_next(&self->spans));)
        thread_times_add(&self->times.items[span->thread], span);
}

static void deinit(struct row_cursor *rows)
{
    struct thread_scan *self = (struct thread_scan *)rows;
    selected_spans_deinit(&self->spans);
    string_pool_deinit(&self->texts);
    vector_deinit(&self->times);
}

// Entry 0 is no thread, so `next` is the id itself. A thread is one row through all its execs.
static enum row_step next(struct row_cursor *rows)
{
    struct thread_scan *self = (struct thread_scan *)rows;
    while (++self->scan.next < self->times.count) {
        uint32_t id = (uint32_t)self->scan.next;
        if (self->has_switches ? self->times.items[id].thread != 0
                               : self->spans.timeline.lives.items[id].last == id &&
                                     selection_has_life(self->scan.selection, id))
            return ROW_READY;
    }
    return ROW_END;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct thread_scan *self = (struct thread_scan *)rows;
    const struct thread_times *times = &self->times.items[self->scan.next];
    const struct life *lives = self->spans.timeline.lives.items;
    const struct life *life = &lives[lives[self->scan.next].last];
    if (column > LIFETIME && !self->has_switches)
        return NULL_CELL;
    switch (column) {
    case START:
        return unsigned_cell(life->start_ns);
    case END:
        return unsigned_cell(life->end_ns);
    case LIFETIME:
        return real_cell(milliseconds(
            self->has_switches
                ? thread_lifetime_ns(times)
                : selection_overlap_ns(self->scan.selection, life->start_ns, life->end_ns)));
    case RUNNING ... WAITS - 1:
        return real_cell(milliseconds(times->ns[column - RUNNING]));
    case WAITS:
        return unsigned_cell(times->waits);
    case PREEMPTIONS:
        return unsigned_cell(times->preemptions);
    default:
        return thread_cell(self->scan.model, (uint32_t)self->scan.next, column - THREAD);
    }
}

const struct table_definition thread_table = {
    "threads",
    "Each thread, and where its time went, as kerntide waits shows it.",
    MODEL_SWITCHES | MODEL_SAMPLES,
    TABLE_COLUMNS(columns),
    .scan_size = sizeof(struct thread_scan),
    init,
    next,
    cell,
    deinit,
};
