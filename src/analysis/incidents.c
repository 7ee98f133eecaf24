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
        [INCIDENT_LOST_BY_ETW] = "lost by Windows",
        [INCIDENT_ETW_BUFFERS_LOST] = "buffers lost by Windows",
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

static void put_incident(const struct model *model, const struct trace_incident *incident,
                         unsigned of_span, unsigned of_thread, struct table *table)
{
    const struct model_thread *thread = &model->threads.items[incident->thread];
    table_ms(table, "time_ms", 0, incident->time_ns);
    table_ms_if(table, "span_ms", of_span, incident->span_ns, incident->span_ns);
    table_id_if(table, "cpu", 0, incident->cpu != INCIDENT_NO_CPU, incident->cpu);
    table_id_if(table, "pid", of_thread, incident->thread,
                model->processes.items[thread->process].pid);
    table_id_if(table, "tid", of_thread, incident->thread, thread->tid);
    table_count(table, "count", COLUMN_SPARSE, incident->count);
    table_text(table, "incident", COLUMN_LABEL, incident_name(incident->kind));
    table_text(table, "text", COLUMN_LABEL, *incident->text ? incident->text : NULL);
    table_end_row(table);
}

void add_incident_table(const struct model *model, struct answer *answer)
{
    unsigned of_span = COLUMN_HIDDEN, of_thread = COLUMN_HIDDEN;
    vector_for_each (incident, &model->incidents) {
        of_span = incident->span_ns ? 0 : of_span;
        of_thread = incident->thread ? 0 : of_thread;
    }
    struct table *table = answer_add_table(answer, "incidents");
    put_incident(model, &(struct trace_incident){.text = ""}, of_span, of_thread,
                 table_blank_row(table));
    vector_for_each (incident, &model->incidents)
        put_incident(model, incident, of_span, of_thread, table);
}
