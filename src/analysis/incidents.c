#include "analysis/accounts.h"

const char *incident_name(uint64_t kind)
{
    static const char *const kinds[INCIDENT_KIND_LIMIT] = {
        [INCIDENT_NOTE] = "note",
        [INCIDENT_RING_FULL] = "ring full",
        [INCIDENT_QUEUE_FULL] = "unwinder behind",
        [INCIDENT_TASKS_LOST] = "task records lost",
        [INCIDENT_THROTTLED] = "throttled",
        [INCIDENT_DAMAGE_DROPPED] = "damage dropped",
        [INCIDENT_INTERRUPTS_LOST] = "interrupts lost",
        [INCIDENT_SWITCH_DETAILS_LOST] = "stacks of switches lost",
        [INCIDENT_LOST_BY_PERF] = "lost by perf",
        [INCIDENT_EVENTS_LOST] = "events lost",
        [INCIDENT_EVENTS_OVERSIZED] = "events oversized",
        [INCIDENT_KERNEL_EVENTS_LOST] = "kernel events lost",
        [INCIDENT_EVENTS_UNWRITTEN] = "events unwritten",
        [INCIDENT_SKIPPED] = "skipped by the kernel",
        [INCIDENT_CPU_OFFLINE] = "CPU offline",
        [INCIDENT_CPU_ONLINE] = "CPU online",
    };
    return kind < INCIDENT_KIND_LIMIT ? kinds[kind] : "other";
}

void add_incident_table(const struct model *model, struct answer *answer)
{
    bool has_spans = false, has_threads = false;
    vector_for_each (incident, &model->incidents) {
        has_spans |= incident->span_ns != 0;
        has_threads |= incident->thread != 0;
    }
    struct table *table = answer_add_table(answer, "incidents");
    table_add_column(table, "time_ms", COLUMN_REAL, 0);
    table_add_column(table, "span_ms", COLUMN_REAL, has_spans ? 0 : COLUMN_HIDDEN);
    table_add_column(table, "cpu", COLUMN_ID, 0);
    table_add_column(table, "pid", COLUMN_ID, has_threads ? 0 : COLUMN_HIDDEN);
    table_add_column(table, "tid", COLUMN_ID, has_threads ? 0 : COLUMN_HIDDEN);
    table_add_column(table, "count", COLUMN_COUNT, COLUMN_SPARSE);
    table_add_column(table, "incident", COLUMN_TEXT, COLUMN_LABEL);
    table_add_column(table, "text", COLUMN_TEXT, COLUMN_LABEL);
    vector_for_each (incident, &model->incidents) {
        table_put_real(table, milliseconds(incident->time_ns));
        table_put_real_if(table, incident->span_ns, milliseconds(incident->span_ns));
        if (incident->cpu == INCIDENT_NO_CPU)
            table_put_null(table);
        else
            table_put_integer(table, incident->cpu);
        const struct model_thread *thread = &model->threads.items[incident->thread];
        if (incident->thread) {
            table_put_integer(table, model->processes.items[thread->process].pid);
            table_put_integer(table, thread->tid);
        } else {
            table_put_nulls(table, 2);
        }
        table_put_integer(table, incident->count);
        table_put_text(table, incident_name(incident->kind));
        table_put_text(table, *incident->text ? incident->text : NULL);
    }
}
