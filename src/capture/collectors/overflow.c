// Samples taken each time that a source has counted its interval.
//
// Each source has rings of its own, so that a flood from one costs no other's samples, and each
// loss is known to be that source's.
//
// The kernel lets sources take turns at a counter, and does not say when. Nor does an event's own
// "time enabled" tell: on a thread, it includes the time spent on other CPUs. So a reference event,
// which needs no counter, is opened beside the sources. The extra time that it ran is the time that
// they missed.
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/collectors/overflow_choice.h"
#include "capture/collectors/sampler.h"
#include "capture/collectors/spare_samples.h"
#include "capture/copier/copier.h"
#include "capture/pacer.h"
#include "os/file.h"
#include "pmu/claims.h"
#include "system/machine.h"

// Reading the events of many threads on many CPUs is slow, so it takes at most
// 1/TALLY_TIME_FRACTION of the time.
#define TALLY_TIME_FRACTION 100

struct sampled_source {
    struct sampler sampler;
    struct spare_samples spare; // Zeroed unless every event is sampled.
    const char *name;
    bool takes_counter;
    struct trace_source_tally written; // The sum of the rows written so far.
};

struct overflow {
    const struct recording_scope *scope;
    struct sender *sender;
    struct overflow_choices choices;
    struct sampled_source *sources;
    size_t source_count;
    // The reference event has no rings. As the last stream, it is disabled first, and so never
    // outlasts a source.
    struct stream reference_event;
    int claim_fd;
    struct pacer tallies;
    struct arena arena;
};

static struct trace_source describe(struct overflow *overflow, const struct sample_sources *sources,
                                    const struct overflow_choice *choice)
{
    const struct pmu_event *event = &choice->event;
    const char *name = event->name;
    // Counts of different things must not share a unit. Modifiers say how, not what.
    const char *unit =
        text_equal(event->unit, "ns")
            ? "ns"
            : arena_format(&overflow->arena, "%.*s", (int)pmu_name_stem_length(name), name);
    vector_for_each (other, sources)
        if (text_equal(other->name, name))
            name = arena_format(&overflow->arena, "%s@%" PRIu64, name, choice->interval);
    // A user who asks for one mode of a clock expects to miss the other mode, which the clock
    // counts too.
    bool misses_a_mode = pmu_event_is_clock_of_one_mode(event) &&
                         pmu_name_stem_length(event->name) < strlen(event->name);
    bool on_threads =
        !overflow->scope->plan->whole_system && !overflow->scope->target->follows_cgroup;
    return (struct trace_source){0, name, unit, choice->interval,
                                 (on_threads && !misses_a_mode ? SOURCE_ON_THREADS : 0) |
                                     (event->exclude_kernel ? SOURCE_USER_ONLY : 0) |
                                     (choice->cpus.count ? 0 : SOURCE_NOT_COUNTED)};
}

static struct error *add_event(struct sampler *sampler, size_t ring,
                               struct perf_event_attr attributes, const char *name)
{
    if (event_is_page_fault(&attributes, name))
        stream_expect_own_faults(&sampler->stream);
    return sampler_add_event(sampler, &sampler->stream.rings.items[ring], attributes);
}

// A program on a tracepoint would run for every process. And on the whole system, the recorder's
// own page faults are counted by the size of their records.
static bool suits_copier(const struct recording_scope *scope, const struct pmu_event *event)
{
    struct perf_event_attr attributes = pmu_attributes(event, event->encodings.items);
    return attributes.type != PERF_TYPE_TRACEPOINT &&
           !(scope->plan->whole_system && event_is_page_fault(&attributes, event->name));
}

static struct error *open_source(struct overflow *overflow, struct stream_set *streams,
                                 const struct overflow_choice *choice,
                                 struct trace_source described)
{
    const struct recording_scope *scope = overflow->scope;
    struct sampled_source *source = &overflow->sources[overflow->source_count++];
    source->name = choice->event.name;
    struct sampler *sampler = &source->sampler;
    // Streams stop in the reverse of the order in which they open, and the copier's must be last.
    bool is_suited = suits_copier(scope, &choice->event);
    struct copier *copier = is_suited ? copier_of(streams) : NULL;
    if (!is_suited)
        streams->source_without_copier = source->name;
    TRY(sampler_open(sampler, streams, described, &choice->cpus, scope->ring_size));
    sampler->copier = copier;
    bool takes_counter = choice->event.encodings.items->takes_counter;
    sampler->is_maskable =
        text_equal(choice->event.unit, "ns") || (takes_counter && !machine_overflows_by_nmi());
    if (choice->interval == 1 && !takes_counter && !sampler->copier && spare_samples_can_work())
        TRY(spare_samples_open(&source->spare, sampler, &choice->cpus));
    for (size_t i = 0; i < sampler->stream.rings.count; i++) {
        const struct ring *ring = &sampler->stream.rings.items[i];
        const struct pmu_encoding *encoding = pmu_event_encoding_on(&choice->event, ring->cpu);
        struct perf_event_attr attributes = pmu_attributes(&choice->event, encoding);
        // On a CPU, pinning keeps the counter from later users. On a thread, a pinned event yields
        // to what is pinned on the CPU and then stops for good, so it is pinned only in strict
        // mode.
        attributes.pinned = encoding->takes_counter && overflow->choices.all_fit &&
                            (scope->plan->whole_system || plan_requires_counters(scope->plan));
        source->takes_counter |= encoding->takes_counter;
        struct error *err = NULL;
        for (unsigned j = 0; j < source->spare.count; j++)
            err = err ?: add_event(&source->spare.samplers[j].sampler, i, attributes, source->name);
        err = err ?: add_event(sampler, i, attributes, source->name);
        if (err)
            return error_context(err, "sampling %s", choice->event.name);
    }
    return NULL;
}

static struct error *open_reference_event(struct overflow *overflow, struct stream_set *streams)
{
    bool needed = false;
    for (size_t i = 0; i < overflow->source_count; i++)
        needed |= overflow->sources[i].takes_counter;
    if (!needed)
        return NULL;
    overflow->reference_event = stream_make(streams, NULL, INCIDENT_RING_FULL, INCIDENT_QUEUE_FULL);
    TRY(stream_open(&overflow->reference_event, &(struct id_vector){0}, 0));
    struct perf_event_attr nothing = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true};
    vector_for_each (cpu, &overflow->scope->sampled_cpus)
        TRY(events_open_on_target(&overflow->reference_event.events, streams->registry, nothing,
                                  (int)*cpu, NO_RING));
    return NULL;
}

static void start_overflow(void *state)
{
    struct overflow *overflow = state;
    for (size_t i = 0; i < overflow->source_count; i++) {
        struct sampled_source *source = &overflow->sources[i];
        events_enable(&source->sampler.stream.events);
        for (unsigned j = source->spare.count; j-- > 0;)
            events_enable(&source->spare.samplers[j].sampler.stream.events);
    }
    events_enable(&overflow->reference_event.events);
}

// Moves `*written` up to `total`, and returns how far that is.
static uint64_t advance(uint64_t *written, uint64_t total)
{
    uint64_t step = total - minimum(total, *written);
    *written += step;
    return step;
}

static void write_tally(const struct overflow *overflow, struct sampled_source *source)
{
    struct sampler *sampler = &source->sampler;
    // The reference event is read first, so that the time between the readings is not taken for
    // waiting.
    uint64_t wanted_ns = 0;
    if (source->takes_counter)
        vector_for_each (ring, &sampler->stream.rings)
            wanted_ns += events_read(&overflow->reference_event.events, (int)ring->cpu).running_ns;
    struct event_reading now = events_read(&sampler->stream.events, ANY_CPU);

    struct stream *last_resort = &source->spare.samplers[0].sampler.stream;
    uint64_t lost = source->spare.count ? maximum(events_read(&last_resort->events, ANY_CPU).lost,
                                                  last_resort->announced_loss)
                                        : maximum(now.lost, sampler->stream.announced_loss);
    uint64_t count = sampler_count_of_others(sampler, now.value);
    for (unsigned i = 0; i < source->spare.count; i++) {
        lost += source->spare.samplers[i].sampler.dropped;
        count -= minimum(count, source->spare.samplers[i].sampler.own_faults);
    }

    struct trace_source_tally *written = &source->written;
    struct trace_source_tally row = {
        .time_ns = sender_now_ns(overflow->sender),
        .source = sampler->source,
        .count = advance(&written->count, count),
        .running_ns = advance(&written->running_ns, now.running_ns),
        .lost = advance(&written->lost, lost + sampler->dropped),
        .throttles = advance(&written->throttles, sampler->throttles),
    };
    row.waiting_ns =
        advance(&written->waiting_ns, wanted_ns - minimum(wanted_ns, written->running_ns));
    send_row(overflow->sender, TRACE_SOURCE_TALLIES, (union trace_row){.source_tally = row});
}

static void write_tallies(void *state)
{
    struct overflow *overflow = state;
    for (size_t i = 0; i < overflow->source_count; i++)
        write_tally(overflow, &overflow->sources[i]);
}

static void write_tallies_if_due(void *state)
{
    struct overflow *overflow = state;
    if (clock_now_ns() < overflow->tallies.due_ns)
        return;
    pacer_begin(&overflow->tallies);
    write_tallies(overflow);
    pacer_end(&overflow->tallies, TALLY_TIME_FRACTION, 0);
}

static void stop_overflow(void *state)
{
    struct overflow *overflow = state;
    write_tallies(overflow);
    for (size_t i = 0; plan_requires_counters(overflow->scope->plan) && i < overflow->source_count;
         i++) {
        const struct sampled_source *source = &overflow->sources[i];
        if (source_tally_shows_waiting(&source->written))
            send_note(overflow->sender,
                      "%s is not exact, though that was required: something that counts whole "
                      "CPUs took its counter after the start; record with -a to keep it",
                      source->name);
    }
}

static void close_overflow(void *state)
{
    struct overflow *overflow = state;
    for (size_t i = 0; i < overflow->source_count; i++) {
        sampler_close(&overflow->sources[i].sampler);
        spare_samples_close(&overflow->sources[i].spare);
    }
    free(overflow->sources);
    cleanup_descriptor(&overflow->claim_fd);
    overflow_choices_deinit(&overflow->choices);
    arena_deinit(&overflow->arena);
}

struct error *overflow_open(struct collectors *collectors, struct stream_set *streams,
                            struct sample_sources *sources)
{
    struct overflow *overflow = collectors_add(collectors, struct overflow, .start = start_overflow,
                                               .drain = write_tallies_if_due, .stop = stop_overflow,
                                               .close = close_overflow);
    const struct recording_scope *scope = streams->registry->scope;
    *overflow = (struct overflow){scope, streams->sender, .claim_fd = -1};
    TRY(overflow_choices_init(&overflow->choices, scope, streams->sender));
    overflow->sources = allocate(overflow->choices.list.count, sizeof(*overflow->sources));
    vector_for_each (choice, &overflow->choices.list) {
        struct trace_source source =
            sample_sources_add(sources, describe(overflow, sources, choice));
        if (choice->cpus.count)
            TRY(open_source(overflow, streams, choice, source));
    }
    TRY(open_reference_event(overflow, streams));
    if (overflow->source_count)
        overflow->claim_fd =
            pmu_claim(&overflow->choices.usable, PMU_SAMPLE, NULL,
                      scope->plan->whole_system ? NULL : &scope->target->running_pids);
    return NULL;
}
