// Adds up rows into the totals of a trace.
#pragma once

#include "base/totals.h"
#include "trace/rows.h"

static inline void totals_add_incident(struct totals *totals, const struct trace_incident *incident)
{
    if (incident->kind == INCIDENT_RING_FULL || incident->kind == INCIDENT_QUEUE_FULL)
        totals->lost_samples += incident->count;
    else if (incident_loses_events(incident->kind))
        totals->lost_events += incident->count;
}

// `row` is the struct that goes with `table`.
static inline void totals_add_row(struct totals *totals, enum trace_table table, const void *row)
{
    if (table == TRACE_SAMPLES)
        totals->samples++;
    else if (table == TRACE_EVENT_BLOCKS)
        totals->events += ((const struct trace_event_block *)row)->count;
    else if (table == TRACE_INCIDENTS)
        totals_add_incident(totals, row);
}
