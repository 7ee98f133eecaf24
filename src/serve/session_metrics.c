#include "serve/session_metrics.h"

#include "base/text.h"
#include "os/clock.h"
#include "serve/own_processes.h"
#include "session/protocol.h"

// However often the server is scraped, the recorder is asked no more often than this.
#define ASK_INTERVAL_NS (100 * NS_PER_MS)

enum own_metric {
    OWN_RECORDING,
    OWN_REFUSALS,
    // The rest need the recorder's answer.
    OWN_START,
    OWN_ELAPSED,
    OWN_SAMPLES,
    OWN_LOST_SAMPLES,
    OWN_EVENTS,
    OWN_LOST_EVENTS,
    OWN_TRACE_SIZE,
    OWN_OVERWRITTEN,
    OWN_METRIC_LIMIT,
};

static const struct {
    const char *name, *help;
} own_metrics[OWN_METRIC_LIMIT] = {
    [OWN_RECORDING] =
        {"kerntide_session_recording",
         "1 while the session records, and 0 once it has stopped or does not answer."},
    [OWN_REFUSALS] = {"kerntide_session_refused_requests_total",
                      "Requests that got an error, and connections that were cut off for a limit."},
    [OWN_START] = {"kerntide_session_start_time_seconds", "When the session started, since 1970."},
    [OWN_ELAPSED] = {"kerntide_session_recorded_seconds_total", "How long it has recorded."},
    [OWN_SAMPLES] = {"kerntide_session_samples_total", "Samples that were recorded."},
    [OWN_LOST_SAMPLES] = {"kerntide_session_lost_samples_total", "Samples that were lost."},
    [OWN_EVENTS] = {"kerntide_session_events_total", "Events that were recorded."},
    [OWN_LOST_EVENTS] = {"kerntide_session_lost_events_total", "Events that were lost."},
    [OWN_TRACE_SIZE] = {"kerntide_session_trace_bytes",
                        "The size of the trace, in its file or in memory."},
    [OWN_OVERWRITTEN] = {"kerntide_session_overwritten_seconds_total",
                         "How much of its start a circular session has dropped."},
};

// Returns the readings that are of no other user's process. The caller frees their vector.
static struct counter_collection keep_own_readings(const struct counter_collection *all)
{
    struct counter_collection own = {all->time_ns, all->wall_ns};
    unsigned judged_pid = 0;
    bool is_own = true;
    vector_for_each (reading, &all->readings) {
        if (reading->pid != judged_pid)
            is_own = !process_is_another_users((pid_t)reading->pid);
        judged_pid = reading->pid;
        if (is_own)
            vector_push(&own.readings, *reading);
    }
    return own;
}

struct error *session_metrics_init(struct session_metrics *metrics, struct session *session,
                                   const struct text_vector *counter_paths,
                                   bool *ret_reaches_others)
{
    *metrics = (struct session_metrics){session};
    *ret_reaches_others = false;
    struct exposition *exposition = &metrics->exposition;
    for (size_t i = 0; i < OWN_METRIC_LIMIT; i++)
        vector_push(&metrics->own_metrics,
                    exposition_add_metric(exposition, own_metrics[i].name, own_metrics[i].help));
    if (!counter_paths->count)
        return NULL;
    vector_for_each (path, counter_paths)
        TRY(exposition_add_path(exposition, *path));
    TRY(counter_query_create(counter_paths->items, counter_paths->count,
                             &(struct counter_query_options){.forgets = true}, &metrics->query));
    const struct counter_collection *first = counter_query_collect(metrics->query);
    AUTO_VECTOR struct buffer unsent = {0};
    exposition_write(exposition, first, &unsent);
    struct counter_collection own = keep_own_readings(first);
    *ret_reaches_others = own.readings.count < first->readings.count;
    vector_deinit(&own.readings);
    return NULL;
}

void session_metrics_deinit(struct session_metrics *metrics)
{
    exposition_deinit(&metrics->exposition);
    counter_query_destroyp(&metrics->query);
    vector_deinit(&metrics->own_metrics);
}

static void put_own_metrics(struct session_metrics *metrics, uint64_t refused_requests)
{
    if (clock_now_ns() >= metrics->next_ask_ns) {
        metrics->has_answer = succeeds(session_ask(metrics->session, SESSION_DESCRIBE, NULL, -1));
        metrics->next_ask_ns = clock_now_ns() + ASK_INTERVAL_NS;
    }
    const struct session_record *record = &metrics->session->record;
    const struct totals *totals = &record->totals;
    const double values[OWN_METRIC_LIMIT] = {
        [OWN_RECORDING] = metrics->has_answer && record->state == SESSION_RECORDING,
        [OWN_REFUSALS] = (double)refused_requests,
        [OWN_START] = seconds(record->start_unix_ns),
        [OWN_ELAPSED] = seconds(totals->elapsed_ns),
        [OWN_SAMPLES] = (double)totals->samples,
        [OWN_LOST_SAMPLES] = (double)totals->lost_samples,
        [OWN_EVENTS] = (double)totals->events,
        [OWN_LOST_EVENTS] = (double)totals->lost_events,
        [OWN_TRACE_SIZE] = (double)totals->trace_size,
        [OWN_OVERWRITTEN] = seconds(totals->overwritten_ns),
    };
    // A session's name has no character that needs an escape.
    AUTO_FREE char *labels = text_format("{session=\"%s\"}", metrics->session->name);
    for (size_t i = 0; i < (metrics->has_answer ? OWN_METRIC_LIMIT : OWN_START); i++)
        exposition_put(metrics->own_metrics.items[i], labels, values[i]);
}

void session_metrics_write(struct session_metrics *metrics, bool only_own_processes,
                           uint64_t refused_requests, struct buffer *out)
{
    put_own_metrics(metrics, refused_requests);
    const struct counter_collection none = {0};
    const struct counter_collection *all =
        metrics->query ? counter_query_collect(metrics->query) : &none;
    struct counter_collection own = only_own_processes ? keep_own_readings(all) : none;
    exposition_write(&metrics->exposition, only_own_processes ? &own : all, out);
    vector_deinit(&own.readings);
    metrics->exposition.warnings.count = 0;
}
