#include "tables/cpu_runs.h"

#include "tables/names.h"
#include "tables/scan.h"

enum handler_column {
    HANDLER_KIND,
    HANDLER_MODULE,
    HANDLER_IRQ,
    HANDLER_NAME,
    HANDLER_COLUMN_COUNT,
};

static struct cell handler_cell(const struct model *model, uint32_t id, size_t column)
{
    const struct model_handler *handler = &model->handlers.items[id];
    switch (column) {
    case HANDLER_KIND:
        return text_cell(handler_is_hard(handler) ? "irq" : "softirq");
    case HANDLER_MODULE:
        return text_cell(model->modules.items[handler->module].name);
    case HANDLER_IRQ:
        return cell_if(handler->role == ROLE_DEVICE, unsigned_cell(handler->number));
    default:
        return text_cell(handler->name);
    }
}

enum {
    RUN_TIME = HANDLER_COLUMN_COUNT,
    RUN_DURATION,
    RUN_CPU,
    RUN_UNHANDLED,
};

static const struct column run_columns[] = {
    HANDLER_COLUMNS,
    DESCRIBED("time_ns", COLUMN_COUNT, "When it ran, from the start of the trace."),
    DESCRIBED("duration_ns", COLUMN_COUNT, "How long it ran, without whatever interrupted it."),
    DESCRIBED("cpu", COLUMN_ID, "The CPU that it ran on."),
    DESCRIBED("unhandled", COLUMN_BOOLEAN, "Whether it said that the interrupt was not its own."),
};

static enum row_step next_run(struct row_cursor *rows)
{
    struct scan *scan = (struct scan *)rows;
    while (scan->next < scan->model->interrupts.count) {
        const struct model_interrupt *run = &scan->model->interrupts.items[scan->next++];
        if (run->handler < scan->model->handlers.count && scan_wants_time(scan, run->time_ns) &&
            selection_has_on_cpu(scan->selection, run->cpu, run->time_ns))
            return ROW_READY;
    }
    return ROW_END;
}

static struct cell run_cell(struct row_cursor *rows, size_t column)
{
    const struct scan *scan = (struct scan *)rows;
    const struct model_interrupt *run = &scan->model->interrupts.items[scan->next - 1];
    if (column < HANDLER_COLUMN_COUNT)
        return handler_cell(scan->model, run->handler, column);
    return unsigned_cell(column == RUN_TIME       ? run->time_ns
                         : column == RUN_DURATION ? run->self_ns
                         : column == RUN_CPU      ? run->cpu
                                                  : run->unhandled);
}

const struct table_definition interrupt_run_table = {
    "interrupt_runs",         "Each run of an interrupt handler or a softirq.",
    MODEL_OTHER_ROWS,         TABLE_COLUMNS(run_columns),
    .time_column = "time_ns", .scan_size = sizeof(struct scan),
    .next = next_run,         .cell = run_cell,
};

enum {
    START,
    DURATION,
    CPU,
    THREAD,
    HANDLER = THREAD + THREAD_COLUMN_COUNT,
    EVENT = HANDLER + HANDLER_COLUMN_COUNT,
    IS_SWITCH,
    EXACT,
    UNSEEN,
    FIRST_SOURCE,
};

static const struct column interval_columns[FIRST_SOURCE] = {
    DESCRIBED("start_ns", COLUMN_COUNT, "When it began, from the start of the trace."),
    DESCRIBED("duration_ns", COLUMN_COUNT, "The time between its two readings."),
    DESCRIBED("cpu", COLUMN_ID, "The CPU that counted."),
    THREAD_COLUMNS,
    HANDLER_COLUMNS,
    DESCRIBED("event", COLUMN_TEXT, "The event that ended it."),
    DESCRIBED("switched", COLUMN_BOOLEAN, "Whether that was a context switch."),
    DESCRIBED("exact", COLUMN_BOOLEAN,
              "False if readings were lost or the counters stopped; it is then of no thread."),
    DESCRIBED("unseen_ns", COLUMN_COUNT,
              "Time of a task that the kernel hid, which it counted too."),
};

static enum row_step next_interval(struct row_cursor *rows)
{
    struct scan *scan = (struct scan *)rows;
    while (scan->next < scan->model->pmc.intervals.count) {
        const struct pmc_interval *interval = &scan->model->pmc.intervals.items[scan->next++];
        if (scan_wants_time(scan, interval->start_ns) &&
            (interval->kind == PMC_EXACT ? selection_has_interval(scan->selection, interval)
                                         : selection_has_gap(scan->selection, interval)))
            return ROW_READY;
    }
    return ROW_END;
}

static struct cell interval_cell(struct row_cursor *rows, size_t column)
{
    const struct scan *scan = (struct scan *)rows;
    const struct model *model = scan->model;
    const struct pmc_interval *interval = &model->pmc.intervals.items[scan->next - 1];
    switch (column) {
    case START:
        return unsigned_cell(interval->start_ns);
    case DURATION:
        return unsigned_cell(interval->end_ns - interval->start_ns);
    case CPU:
        return unsigned_cell(interval->cpu);
    case THREAD ... HANDLER - 1:
        return cell_if(interval->kind == PMC_EXACT,
                       thread_cell(model, interval->thread, column - THREAD));
    case HANDLER ... EVENT - 1:
        return interval->handler ? handler_cell(model, interval->handler, column - HANDLER)
                                 : NULL_CELL;
    case EVENT:
        return cell_if(interval->event, text_cell(model->pmc.events.items[interval->event].name));
    case IS_SWITCH:
        return unsigned_cell(model->pmc.events.items[interval->event].role == PMC_SWITCH);
    case EXACT:
        return unsigned_cell(interval->kind == PMC_EXACT);
    case UNSEEN:
        return unsigned_cell(interval->unseen_ns);
    default:
        return cell_if(interval->counts[column - FIRST_SOURCE] != PMC_NOT_COUNTED,
                       unsigned_cell(interval->counts[column - FIRST_SOURCE]));
    }
}

const struct table_definition *pmc_interval_table_of(const struct model *model, struct arena *arena)
{
    size_t count = FIRST_SOURCE + model->pmc.sources.count;
    struct column *columns = arena_allocate(arena, count * sizeof(*columns));
    CLEANUP(string_pool_deinit) struct string_pool taken = {0};
    take_unique_name(&taken, "trace", arena);
    for (size_t i = 0; i < count; i++) {
        columns[i] =
            i < FIRST_SOURCE
                ? interval_columns[i]
                : (struct column)DESCRIBED(model->pmc.sources.items[i - FIRST_SOURCE].name,
                                           COLUMN_COUNT, "What this source counted, if it did.");
        columns[i].name = take_unique_name(&taken, columns[i].name, arena);
    }
    const struct table_definition table = {
        "pmc_intervals",
        "What each CPU counted between two readings of --pmc, for a thread or else a handler.",
        MODEL_OTHER_ROWS,
        columns,
        count,
        "start_ns",
        .scan_size = sizeof(struct scan),
        .next = next_interval,
        .cell = interval_cell,
    };
    return arena_copy(arena, &table, sizeof(table));
}
