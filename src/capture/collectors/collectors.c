#include "capture/collectors/collectors.h"

#include <errno.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "capture/stream.h"

#define SMALLEST_RING_SIZE (128 * KIB)

// In the order of starting: a sample must not come before the records that explain it.
static const struct collector_type *const collector_types[] = {
    &hotplug_collector,
    &kernel_modules_collector,
    &tasks_collector,
    &members_collector,
    &usage_collector,
    &activity_collector,
    &interrupts_collector,
    &timer_collector,
    &overflow_collector,
    &lifecycle_collector,
    &module_events_collector,
    &wakeups_collector,
    &switches_collector,
    &disk_collector,
    &files_collector,
    &faults_collector,
    &system_calls_collector,
    &network_collector,
    &named_tracepoints_collector,
    &pmc_collector,
    &module_probes_collector,
    &providers_collector,
    &counters_collector,
};

static struct error *open_each(struct collectors *collectors, struct capture *capture)
{
    for (size_t i = 0; i < ARRAY_COUNT(collector_types); i++) {
        const struct collector_type *type = collector_types[i];
        if (type->is_wanted && !type->is_wanted(capture->plan))
            continue;
        vector_push(collectors, (struct open_collector){type, allocate(1, type->state_size)});
        if (type->open)
            TRY(type->open(vector_last(collectors)->state, capture));
    }
    return NULL;
}

struct error *collectors_open(struct collectors *collectors, struct capture *capture)
{
    for (;; capture->ring_size /= 2) {
        struct error *err = open_each(collectors, capture);
        if (!err || err->number != ENOMEM || capture->ring_size <= SMALLEST_RING_SIZE)
            return err;
        error_destroy(err);
        collectors_close(collectors, capture);
    }
}

void collectors_close(struct collectors *collectors, struct capture *capture)
{
    vector_for_each (collector, collectors) {
        collector->type->close(collector->state);
        free(collector->state);
    }
    vector_deinit(collectors);
    vector_deinit(&capture->streams);
    vector_deinit(&capture->loading_pids);
    map_locator_deinit(&capture->map_locator);
    vector_deinit(&capture->instrumented_pids);
    vector_deinit(&capture->event_lists);
    vector_deinit(&capture->sample_sources);
    handlers_deinit(&capture->handlers);
}

#define call_each(collectors, capture, hook)                                                       \
    vector_for_each (collector, collectors)                                                        \
        if (collector->type->hook)                                                                 \
    collector->type->hook(collector->state, capture)

void collectors_survey(struct collectors *collectors, struct capture *capture)
{
    call_each(collectors, capture, survey);
}

void collectors_start(struct collectors *collectors, struct capture *capture)
{
    call_each(collectors, capture, start);
}

void collectors_watch(struct collectors *collectors, struct capture *capture)
{
    call_each(collectors, capture, watch);
}

void collectors_poll(struct collectors *collectors, struct capture *capture, uint64_t clock_ns,
                     bool flushing)
{
    vector_for_each (collector, collectors)
        if (collector->type->poll)
            collector->type->poll(collector->state, capture, clock_ns, flushing);
    capture->loading_pids.count = capture->instrumented_pids.count = 0;
}

uint64_t collectors_deadline_ns(const struct collectors *collectors)
{
    uint64_t earliest_ns = UINT64_MAX;
    vector_for_each (collector, collectors)
        if (collector->type->deadline_ns)
            earliest_ns = minimum(earliest_ns, collector->type->deadline_ns(collector->state));
    return earliest_ns;
}

void collectors_drain(struct collectors *collectors, struct capture *capture)
{
    call_each(collectors, capture, drain);
}

void collectors_disable(struct capture *capture)
{
    for (size_t i = capture->streams.count; i-- > 0;)
        events_disable(&capture->streams.items[i]->events);
}

void collectors_stop(struct collectors *collectors, struct capture *capture)
{
    vector_for_each (stream, &capture->streams)
        stream_settle_loss(*stream);
    call_each(collectors, capture, stop);
}
