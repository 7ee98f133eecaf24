#include "capture/sources/sources.h"

#include <errno.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "capture/stream.h"

#define SMALLEST_RING_SIZE (128 * KIB)

// In the order of starting: a sample must not come before the records that explain it.
static const struct source_type *const source_types[] = {
    &hotplug_source,
    &kernel_modules_source,
    &tasks_source,
    &members_source,
    &usage_source,
    &activity_source,
    &interrupts_source,
    &timer_source,
    &overflow_source,
    &lifecycle_source,
    &module_events_source,
    &wakeups_source,
    &switches_source,
    &disk_source,
    &files_source,
    &faults_source,
    &system_calls_source,
    &network_source,
    &named_tracepoints_source,
    &pmc_source,
    &module_probes_source,
    &providers_source,
    &counters_source,
};

static struct error *open_each(struct sources *sources, struct capture *capture)
{
    for (size_t i = 0; i < ARRAY_COUNT(source_types); i++) {
        const struct source_type *type = source_types[i];
        if (type->is_wanted && !type->is_wanted(capture->plan))
            continue;
        vector_push(sources, (struct open_source){type, allocate(1, type->state_size)});
        if (type->open)
            TRY(type->open(vector_last(sources)->state, capture));
    }
    return NULL;
}

struct error *sources_open(struct sources *sources, struct capture *capture)
{
    for (;; capture->ring_size /= 2) {
        struct error *err = open_each(sources, capture);
        if (!err || err->number != ENOMEM || capture->ring_size <= SMALLEST_RING_SIZE)
            return err;
        error_destroy(err);
        sources_close(sources, capture);
    }
}

void sources_close(struct sources *sources, struct capture *capture)
{
    vector_for_each (source, sources) {
        source->type->close(source->state);
        free(source->state);
    }
    vector_deinit(sources);
    vector_deinit(&capture->streams);
    vector_deinit(&capture->loading_pids);
    map_locator_deinit(&capture->map_locator);
    vector_deinit(&capture->instrumented_pids);
    vector_deinit(&capture->event_lists);
    vector_deinit(&capture->sample_sources);
    handlers_deinit(&capture->handlers);
}

#define call_each(sources, capture, hook)                                                          \
    vector_for_each (source, sources)                                                              \
        if (source->type->hook)                                                                    \
    source->type->hook(source->state, capture)

void sources_survey(struct sources *sources, struct capture *capture)
{
    call_each(sources, capture, survey);
}

void sources_start(struct sources *sources, struct capture *capture)
{
    call_each(sources, capture, start);
}

void sources_watch(struct sources *sources, struct capture *capture)
{
    call_each(sources, capture, watch);
}

void sources_poll(struct sources *sources, struct capture *capture, uint64_t clock_ns,
                  bool flushing)
{
    vector_for_each (source, sources)
        if (source->type->poll)
            source->type->poll(source->state, capture, clock_ns, flushing);
    capture->loading_pids.count = capture->instrumented_pids.count = 0;
}

uint64_t sources_deadline_ns(const struct sources *sources)
{
    uint64_t earliest_ns = UINT64_MAX;
    vector_for_each (source, sources)
        if (source->type->deadline_ns)
            earliest_ns = minimum(earliest_ns, source->type->deadline_ns(source->state));
    return earliest_ns;
}

void sources_drain(struct sources *sources, struct capture *capture)
{
    call_each(sources, capture, drain);
}

void sources_disable(struct capture *capture)
{
    for (size_t i = capture->streams.count; i-- > 0;)
        events_disable(&capture->streams.items[i]->events);
}

void sources_stop(struct sources *sources, struct capture *capture)
{
    vector_for_each (stream, &capture->streams)
        stream_settle_loss(*stream);
    call_each(sources, capture, stop);
}
