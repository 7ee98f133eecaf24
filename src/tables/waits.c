#include "tables/waits.h"

#include "analysis/waits/groups.h"
#include "model/stack_id.h"
#include "tables/names.h"
#include "tables/scan.h"

enum {
    START,
    DURATION,
    THREAD,
    REASON = THREAD + THREAD_COLUMN_COUNT,
    FUNCTION,
    WAKER,
    WAKER_TID,
    STACK_ID,
    END,
    CPU,
    WAKER_KIND,
    CALL,
    CALLERS,
    STACK,
    POOL,
};

static const struct column columns[] = {
    DESCRIBED("start_ns", COLUMN_COUNT, "When the thread blocked, from the start of the trace."),
    DESCRIBED("duration_ns", COLUMN_COUNT, "How long it was blocked, within the selected time."),
    THREAD_COLUMNS,
    DESCRIBED("reason", COLUMN_TEXT, "What it waited for, such as futex, disk or sleep."),
    DESCRIBED("function", COLUMN_TEXT,
              "The innermost function of its stack outside the kernel and the language's runtime."),
    DESCRIBED("waker", COLUMN_TEXT, "The name of the thread, timer or interrupt that woke it."),
    DESCRIBED("waker_tid", COLUMN_ID, "The id of the thread that woke it."),
    STACK_ID_COLUMN,
    DESCRIBED("end_ns", COLUMN_COUNT, "When it was woken."),
    DESCRIBED("cpu", COLUMN_ID, "The CPU that it ran on before."),
    DESCRIBED("waker_kind", COLUMN_TEXT, "thread, timer or interrupt."),
    DESCRIBED("call", COLUMN_TEXT, "What function called, such as pthread_mutex_lock."),
    DESCRIBED("callers", COLUMN_TEXT, "The next few callers of function, the innermost first."),
    DESCRIBED("stack", COLUMN_TEXT, "Its functions from the root, with semicolons between."),
    POOL_COLUMN,
};

struct wait_scan {
    struct scan scan;
    struct wait_groups places;
    struct selected_spans spans;
    const struct span *span;
    struct buffer text;
};

static void init(struct row_cursor *rows)
{
    struct wait_scan *self = (struct wait_scan *)rows;
    selected_spans_init(&self->spans, self->scan.selection, &self->places.texts);
}

static void deinit(struct row_cursor *rows)
{
    struct wait_scan *self = (struct wait_scan *)rows;
    selected_spans_deinit(&self->spans);
    wait_groups_deinit(&self->places);
    vector_deinit(&self->text);
}

static enum row_step next(struct row_cursor *rows)
{
    struct wait_scan *self = (struct wait_scan *)rows;
    if (!self->scan.next++ && !timeline_has_switches(self->scan.model))
        return ROW_END;
    for (const struct span *span; (span = selected_spans_next(&self->spans));) {
        if (span->activity == ACTIVITY_BLOCKED && scan_wants_time(&self->scan, span->start_ns) &&
            scan_wants_thread(&self->scan, span->thread)) {
            self->span = span;
            self->places.any_stack |= span->stack != 0;
            rows->keys[KEY_THREAD] = span->thread;
            return ROW_READY;
        }
    }
    return ROW_END;
}

bool wait_rows_lack_stacks(const struct row_cursor *rows)
{
    return rows->count && !((const struct wait_scan *)rows)->places.any_stack;
}

static const char *text_of_place(const struct wait_place *place, size_t column)
{
    return column == REASON     ? place->reason
           : column == FUNCTION ? place->function
           : column == CALL     ? place->call
           : column == CALLERS  ? place->callers
                                : place->stack;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    struct wait_scan *self = (struct wait_scan *)rows;
    const struct model *model = self->scan.model;
    const struct span *span = self->span;
    switch (column) {
    case START:
        return unsigned_cell(span->start_ns);
    case DURATION:
        return unsigned_cell(span->end_ns - span->start_ns);
    case THREAD ... REASON - 1:
        return thread_cell(model, span->thread, column - THREAD);
    case WAKER:
        return text_cell(span->waker);
    case WAKER_TID:
        return cell_if(span->waker_tid, unsigned_cell(span->waker_tid));
    case STACK_ID:
        return cell_if(span->stack, unsigned_cell(stack_id_of(span->stack, span->ending)));
    case END:
        return unsigned_cell(span->end_ns);
    case CPU:
        return cell_if(span->cpu != EVENT_NO_CPU, unsigned_cell(span->cpu));
    case POOL:
        return text_cell(thread_pool_name(model->threads.items[span->thread].name, &self->text));
    case WAKER_KIND:
        return text_cell(span->waker_kind);
    default:
        return text_cell(
            text_of_place(&wait_groups_place(&self->places, model, span)->place, column));
    }
}

const struct table_definition wait_table = {
    "waits",
    "Each time that a thread was blocked, if the trace has context switches.",
    MODEL_SWITCHES | MODEL_SAMPLES,
    TABLE_COLUMNS(columns),
    .time_column = "start_ns",
    .scan_size = sizeof(struct wait_scan),
    init,
    next,
    cell,
    deinit,
};
