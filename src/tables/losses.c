#include "analysis/accounts.h"
#include "tables/scan.h"

enum {
    TIME,
    SPAN,
    TIME_MS,
    SPAN_MS,
    CPU,
    THREAD,
    COUNT = THREAD + THREAD_COLUMN_COUNT,
    INCIDENT,
    TEXT,
};

static const struct column columns[] = {
    DESCRIBED("time_ns", COLUMN_COUNT, "When the loss began, from the start of the trace."),
    DESCRIBED("span_ns", COLUMN_COUNT, "How long it lasted, if that is known."),
    DESCRIBED("time_ms", COLUMN_REAL, "The same as time_ns, in milliseconds."),
    DESCRIBED("span_ms", COLUMN_REAL, "The same as span_ns, in milliseconds."),
    DESCRIBED("cpu", COLUMN_ID, "The CPU whose records were lost, if that is known."),
    THREAD_COLUMNS,
    DESCRIBED("count", COLUMN_COUNT, "How many records were lost."),
    DESCRIBED("incident", COLUMN_TEXT, "What was lost or why, as kerntide info names it."),
    DESCRIBED("text", COLUMN_TEXT, "What else the recorder said of it."),
};

static enum row_step next(struct row_cursor *rows)
{
    struct scan *scan = (struct scan *)rows;
    while (scan->next < scan->model->incidents.count) {
        const struct trace_incident *incident = &scan->model->incidents.items[scan->next++];
        if (incident->kind != INCIDENT_NOTE && incident->kind != INCIDENT_CPU_OFFLINE &&
            incident->kind != INCIDENT_CPU_ONLINE && selection_has_loss(scan->selection, incident))
            return ROW_READY;
    }
    return ROW_END;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct scan *scan = (struct scan *)rows;
    const struct trace_incident *loss = &scan->model->incidents.items[scan->next - 1];
    switch (column) {
    case TIME:
        return unsigned_cell(loss->time_ns);
    case SPAN:
        return cell_if(loss->span_ns, unsigned_cell(loss->span_ns));
    case TIME_MS:
        return real_cell(milliseconds(loss->time_ns));
    case SPAN_MS:
        return cell_if(loss->span_ns, real_cell(milliseconds(loss->span_ns)));
    case CPU:
        return cell_if(loss->cpu != INCIDENT_NO_CPU, unsigned_cell(loss->cpu));
    case COUNT:
        return unsigned_cell(loss->count);
    case INCIDENT:
        return text_cell(incident_name(loss->kind));
    case TEXT:
        return cell_if(*loss->text, text_cell(loss->text));
    default:
        return cell_if(loss->thread,
                       thread_cell(scan->model, (uint32_t)loss->thread, column - THREAD));
    }
}

const struct table_definition loss_table = {
    "losses",
    "Each time that samples, events or other records were lost.",
    TABLE_COLUMNS(columns),
    .scan_size = sizeof(struct scan),
    .next = next,
    .cell = cell,
};
