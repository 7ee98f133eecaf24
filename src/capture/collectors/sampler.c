#include "capture/collectors/sampler.h"

#include "capture/copier/copier.h"
#include "capture/stack_copies.h"
#include "system/perf_access.h"

#define WORD sizeof(uint64_t)
// The most that a record can hold.
#define STACK_COPY_SIZE 65528
// For a thread that has a user stack, on any architecture.
#define SMALLEST_SAMPLE_SIZE (60 * KIB)

// Returns the offset of the stack.
static size_t read_facts(const struct sampler *sampler, const struct ring *ring,
                         struct sample_facts *facts)
{
    const struct perf_event_attr *attributes = sampler->stream.events.items[0].attributes;
    size_t offset = STREAM_SAMPLE_BODY + WORD;
    facts->address = ring_word(ring, sizeof(struct perf_event_header));
    facts->in_user = record_is_in_user(ring_header(ring));
    facts->period = sampler->period;
    if (attributes->sample_type & PERF_SAMPLE_PERIOD) {
        facts->period = ring_word(ring, offset);
        offset += WORD;
    }
    if (attributes->sample_type & PERF_SAMPLE_READ) {
        facts->count = ring_word(ring, offset);
        offset += WORD * (size_t)(1 + __builtin_popcountll(attributes->read_format));
    }
    return offset;
}

static bool takes_stacks(const struct sampler *sampler)
{
    return sampler->copier || sampler->stack_copy_size;
}

static void decode(struct stream *stream, const struct ring *ring, struct message origin)
{
    struct sampler *sampler = (struct sampler *)stream;
    struct perf_event_header header = ring_header(ring);
    if (header.type != PERF_RECORD_SAMPLE) {
        sampler->throttles += header.type == PERF_RECORD_THROTTLE;
        return;
    }
    struct sample_facts facts = {origin};
    size_t stack_offset = read_facts(sampler, ring, &facts);
    struct stack_parts parts = {0};
    if (takes_stacks(sampler)) {
        stack_measure_user(&parts, ring, stack_measure_kernel(&parts, ring, stack_offset),
                           sampler->timing);
        stack_read_link(&parts, ring);
    }
    facts.has_user_state = parts.register_count;
    if (sampler->keep && !sampler->keep(stream->context, &facts))
        return;
    if (stream_is_own_fault(stream, origin)) {
        sampler->own_faults += sampler->period;
        return;
    }
    if (sender_is_behind(stream->sender)) {
        stream->dropped++;
        sampler->dropped++;
        return;
    }

    stack_place_leaf(&parts, ring, facts.address);
    origin.kind = MESSAGE_SAMPLE;
    origin.time_ns = facts.origin.time_ns;
    struct sample_message *sample =
        stack_send(stream, origin, ring, &parts, sampler->max_kernel_frames);
    sample->source = sampler->source;
    sample->period = sampler->period;
    sample->repeats = facts.repeats;
    sample->skipped_ticks = facts.skipped_ticks;
    sample->is_maskable = sampler->is_maskable;
    sample->is_spare = sampler->is_spare;
    if (!takes_stacks(sampler) && facts.in_user) {
        sample->user_state = USER_NATIVE;
        sample->registers.pc = facts.address;
        sample->past_copy = STACK_BEYOND_COPY;
    }
}

struct trace_source sample_sources_add(struct sample_sources *sources, struct trace_source source)
{
    source.id = sources->count + 1;
    return vector_push(sources, source);
}

struct error *sampler_open(struct sampler *sampler, struct stream_set *streams,
                           struct trace_source source, const struct id_vector *cpus,
                           size_t ring_size)
{
    *sampler = (struct sampler){
        .stream = stream_make(streams, decode, INCIDENT_RING_FULL, INCIDENT_QUEUE_FULL),
        .stack_copy_size = STACK_COPY_SIZE,
        .source = (uint32_t)source.id,
        .period = source.period,
        .max_kernel_frames = perf_max_kernel_frames()};
    return stream_open(&sampler->stream, cpus, ring_size);
}

void sampler_close(struct sampler *sampler)
{
    context_swaps_deinit(&sampler->swaps);
}

struct error *sampler_add_event(struct sampler *sampler, const struct ring *ring,
                                struct perf_event_attr attributes)
{
    const struct recording_scope *scope = sampler->stream.scope;
    bool is_inherited =
        !sampler->on_whole_cpus && !scope->plan->whole_system && !scope->target->follows_cgroup;
    attributes.sample_period = attributes.sample_period ?: sampler->period;
    if (is_inherited && attributes.sample_period > 1)
        context_swaps_prevent(&sampler->swaps, sampler->stream.tasks, attributes);
    attributes.sample_type |= PERF_SAMPLE_IP;
    if (takes_stacks(sampler)) {
        stack_request(&attributes, sampler->copier ? 0 : sampler->stack_copy_size);
        stack_request_link(&attributes);
    }
    sampler->timing = sampler->copier ? copier_timing_for(sampler->copier, NULL) : COPY_IN_RECORD;
    size_t first = sampler->stream.events.count;
    TRY(stream_add_event_to_ring(&sampler->stream, ring, attributes,
                                 sampler->on_whole_cpus ? events_open_on_cpu
                                                        : events_open_on_target));
    return sampler->copier ? copier_serve_events(sampler->copier, &sampler->stream, first) : NULL;
}

uint64_t sampler_count_of_others(struct sampler *sampler, uint64_t count)
{
    if (!sampler->stream.own_pid)
        return count;
    uint64_t left_out = sampler->own_faults;
    vector_for_each (ring, &sampler->stream.rings) {
        ring_refresh(ring);
        left_out += (ring->head - ring->tail) / SMALLEST_SAMPLE_SIZE * sampler->period;
    }
    return count - minimum(count, left_out);
}
