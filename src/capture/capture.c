#include "capture/capture.h"

#include "base/text.h"
#include "os/clock.h"
#include "plan/recordable.h"

struct message capture_message_now(const struct capture *capture, enum message_kind kind)
{
    return (struct message){.kind = kind,
                            .cpu = INCIDENT_NO_CPU,
                            .time_ns =
                                capture->start_ns ? capture_time(capture, clock_now_ns()) : 0};
}

void capture_write(struct capture *capture, enum trace_table table, union trace_row row)
{
    struct row_message *message =
        queue_add(capture->queue, (struct message){.kind = MESSAGE_ROW}, sizeof(*message));
    message->table = table;
    message->row = row;
}

static struct incident_message *send_incident(struct capture *capture, struct message when,
                                              enum incident_kind kind, uint64_t count,
                                              const char *text)
{
    when.kind = MESSAGE_INCIDENT;
    size_t text_size = strlen(text) + 1;
    struct incident_message *message =
        queue_add(capture->queue, when, sizeof(*message) + text_size);
    *message = (struct incident_message){message->header, kind, .count = count};
    memcpy(message->text, text, text_size);
    if (kind == INCIDENT_RING_FULL || kind == INCIDENT_QUEUE_FULL)
        capture->lost_samples += count;
    else if (incident_loses_events(kind))
        capture->lost_events += count;
    return message;
}

void capture_incident(struct capture *capture, struct message when, enum incident_kind kind,
                      uint64_t count)
{
    send_incident(capture, when, kind, count, "");
}

void capture_thread_incident(struct capture *capture, struct message since, uint64_t span_ns,
                             enum incident_kind kind, uint64_t count)
{
    struct incident_message *message = send_incident(capture, since, kind, count, "");
    message->of_thread = true;
    message->span_ns = span_ns;
}

void capture_note(struct capture *capture, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    vector_for_each (note, &capture->notes)
        if (text_equal(*note, text))
            return;
    vector_push(&capture->notes, arena_copy_text(&capture->arena, text));
    send_incident(capture, capture_message_now(capture, MESSAGE_INCIDENT), INCIDENT_NOTE, 0, text);
}

struct error *capture_fall_back(struct capture *capture, struct error *refusal, const char *instead)
{
    if (capture->plan->strict)
        return error_context(refusal, "--strict");
    capture_note(capture, "%s: %s", instead, refusal->message);
    error_destroy(refusal);
    return NULL;
}

struct error *capture_counter_fall_back(struct capture *capture, struct error *refusal,
                                        const char *instead)
{
    return plan_requires_counters(capture->plan) ? plan_explain_strictness(capture->plan, refusal)
                                                 : capture_fall_back(capture, refusal, instead);
}

bool capture_records_without_pmu(const struct capture *capture)
{
    return plan_records_without_pmu(capture->plan, CONTEXT_GROUPS);
}
