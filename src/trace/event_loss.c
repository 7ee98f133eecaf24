#include "base/numbers.h"
#include "trace/event_stream.h"

static const struct event_field lost_fields[] = {
    {"count", FIELD_UNSIGNED}, {"reason", FIELD_TEXT}, {"span_ns", FIELD_UNSIGNED}};

const struct event_type lost_event_type = {
    OWN_PROVIDER, "lost", .field_count = ARRAY_COUNT(lost_fields), .fields = lost_fields};

uint64_t count_lost_events(const struct trace_incident *incidents, size_t count)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < count; i++)
        lost += incident_loses_events(incidents[i].kind) ? incidents[i].count : 0;
    return lost;
}

const char *event_loss_reason(const struct trace_incident *loss)
{
    return loss->kind == INCIDENT_EVENTS_OVERSIZED   ? "oversized"
           : loss->kind == INCIDENT_EVENTS_UNWRITTEN ? "file full"
           : loss->kind == INCIDENT_EVENTS_LOST      ? "ring full"
                                                     : "kernel ring full";
}

const struct stream_event *loss_as_event(const struct trace_incident *loss, struct loss_event *room)
{
    uint32_t cpu = (uint32_t)minimum(loss->cpu, (uint64_t)EVENT_NO_CPU);
    *room = (struct loss_event){
        {{loss->time_ns, (uint32_t)loss->thread, cpu}, 0, &lost_event_type, room->values},
        {event_number(loss->count), event_text(event_loss_reason(loss)),
         event_number(loss->span_ns)},
    };
    return &room->event;
}
