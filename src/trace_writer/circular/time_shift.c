#include "trace_writer/circular/time_shift.h"

#include "base/text.h"
#include "trace/event_stream.h"
#include "trace/schema.h"
#include "trace_writer/row_totals.h"

void time_shift_deinit(struct time_shift *shift)
{
    event_encoder_deinit(&shift->encoder);
}

static void write_property(const struct time_shift *shift, struct trace_property property)
{
    if (text_equal(property.name, "start_unix_ns"))
        trace_write_number_property(shift->writer, property.name,
                                    strtoull(property.value, NULL, 10) + shift->start_ns);
    else
        trace_write(shift->writer, TRACE_PROPERTIES, &property);
}

// What is left of a block that began before the start.
static struct trace_event_block trim_block(struct time_shift *shift, struct trace_event_block block)
{
    CLEANUP(event_stream_deinit) struct event_stream stream;
    event_stream_init(&stream, shift->types, (struct id_limits){SIZE_MAX, SIZE_MAX});
    event_stream_add(&stream, &block, 0);
    for (const struct stream_event *event; (event = event_stream_next(&stream));) {
        if (event->context.time_ns < shift->start_ns)
            continue;
        struct event_layout layout = event_type_layout(event->type, event->type_id);
        event_encoder_add(&shift->encoder, &layout, &event->context, event->values);
    }
    return event_encoder_take(&shift->encoder);
}

// The adjust functions change all of a row but its times, and return whether to keep it.

static bool adjust_block(struct time_shift *shift, struct trace_event_block *block)
{
    if (block->last_ns < shift->start_ns)
        return false;
    if (block->time_ns < shift->start_ns)
        *block = trim_block(shift, *block);
    return block->count;
}

static bool adjust_incident(struct time_shift *shift, struct trace_incident *incident)
{
    uint64_t end_ns = incident->time_ns + incident->span_ns;
    if (end_ns < shift->start_ns)
        return incident->kind == INCIDENT_NOTE;
    if (incident->time_ns < shift->start_ns) {
        incident->span_ns = end_ns - shift->start_ns;
        shift->doubtful_losses += incident->count;
    }
    return true;
}

static bool adjust_usage(const struct time_shift *shift, struct trace_usage *usage)
{
    const struct trace_usage *start = &shift->usage_at_start;
    usage->cpu_ns -= minimum(start->cpu_ns, usage->cpu_ns);
    usage->kernel_ns -=
        start->kernel_ns ? minimum(start->kernel_ns, usage->kernel_ns) : usage->kernel_ns;
    return start->time_ns == shift->start_ns && usage->time_ns >= shift->start_ns;
}

static bool adjust(struct time_shift *shift, enum trace_table table, union trace_row *row)
{
    const struct table_schema *schema = trace_schema(table);
    switch (table) {
    case TRACE_PROCESSES:
        row->process.start_ns = time_shift_apply(shift, row->process.start_ns);
        return true;
    case TRACE_THREADS:
        row->thread.start_ns = time_shift_apply(shift, row->thread.start_ns);
        // An `end_ns` of 0 would mean that the thread never ended.
        if (row->thread.end_ns)
            row->thread.end_ns = time_shift_apply(shift, row->thread.end_ns) ?: 1;
        return true;
    case TRACE_EVENT_BLOCKS:
        return adjust_block(shift, &row->event_block);
    case TRACE_INCIDENTS:
        return adjust_incident(shift, &row->incident);
    case TRACE_USAGE:
        return adjust_usage(shift, &row->usage);
    case TRACE_ACTIVITY:
        return row->activity.time_ns - row->activity.span_ns >= shift->start_ns;
    default:
        return !schema->timed || ((const uint64_t *)row)[schema->lasting] >= shift->start_ns;
    }
}

void time_shift_write(struct time_shift *shift, enum trace_table table, union trace_row row)
{
    if (table == TRACE_PROPERTIES) {
        write_property(shift, row.property);
    } else if (adjust(shift, table, &row)) {
        const struct table_schema *schema = trace_schema(table);
        uint64_t *times = (uint64_t *)&row;
        for (int i = 0; i < schema->timed + schema->lasting; i++)
            times[i] = time_shift_apply(shift, times[i]);
        totals_add_row(&shift->totals, table, &row);
        trace_write(shift->writer, table, &row);
    }
}
