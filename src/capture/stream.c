#include "capture/stream.h"

#include <errno.h>

#include "base/text.h"
#include "capture/copier/copier.h"
#include "capture/drainers.h"
#include "os/clock.h"
#include "system/perf_access.h"

// Waking for a quarter of the ring leaves the rest for the time that waking takes.
#define WAKE_FRACTION 4
// With more, the samples have left the cache by the time they are read.
#define MAX_WAKE_SIZE (2 * MIB)
#define MAX_TOTAL_SIZE GIB
#define AMPLE_RING_SIZE (4 * MIB)
#define PREFETCH_SIZE 256

struct stream stream_make(struct stream_set *set, record_decoder *decode,
                          enum incident_kind loss_kind, enum incident_kind drop_kind)
{
    return (struct stream){
        set, set->registry->scope, set->sender, set->tasks, decode, loss_kind, drop_kind};
}

uint64_t stream_report_no_loss(void *context, uint64_t count)
{
    return 0;
}

static void close_stream(struct stream *stream)
{
    events_close(&stream->events);
    vector_for_each (ring, &stream->rings)
        ring_deinit(ring);
    vector_deinit(&stream->rings);
}

void stream_set_deinit(struct stream_set *set)
{
    vector_for_each (stream, &set->list)
        close_stream(*stream);
    vector_deinit(&set->list);
    id_map_deinit(&set->found_pythons);
    vector_deinit(&set->wake_fds);
    copier_destroyp(&set->copier);
}

struct error *stream_open(struct stream *stream, const struct id_vector *cpus, size_t ring_size)
{
    size_t wake_size = stream->urgent ? 1 : minimum(ring_size / WAKE_FRACTION, MAX_WAKE_SIZE);
    vector_for_each (cpu, cpus) {
        struct ring ring;
        int failure = ring_init(&ring, *cpu, ring_size, wake_size);
        if (failure)
            close_stream(stream);
        if (failure == EPERM || failure == ENOMEM)
            return error_advice(error_system(ENOMEM, "cannot lock memory for the kernel's rings"),
                                RING_ALLOWANCE_REMEDY);
        if (failure)
            return target_explain_open_failure(failure, 0);
        vector_push(&stream->rings, ring);
    }
    vector_push(&stream->set->list, stream);
    return NULL;
}

struct error *stream_open_at_most(struct stream *stream, const struct id_vector *cpus,
                                  size_t ring_size)
{
    for (;; ring_size /= 2) {
        struct error *err = stream_open(stream, cpus, ring_size);
        if (!err || err->number != ENOMEM || ring_size <= stream->scope->ring_size)
            return err;
        error_destroy(err);
    }
}

size_t stream_afford_ring(const struct recording_scope *scope, size_t cpu_count, size_t wanted)
{
    if (scope->plan->ring_size || perf_ring_allowance(scope->cpus.count) < MAX_TOTAL_SIZE)
        return scope->ring_size;
    while (wanted > AMPLE_RING_SIZE && wanted * cpu_count > MAX_TOTAL_SIZE)
        wanted /= 2;
    return wanted;
}

struct error *stream_add_event_to_ring(struct stream *stream, const struct ring *ring,
                                       struct perf_event_attr attributes,
                                       __typeof__(events_open_on_cpu) *open)
{
    attributes.sample_type |= STREAM_SAMPLE_TYPE;
    attributes.sample_id_all = true;
    attributes.use_clockid = true;
    attributes.clockid = TRACE_CLOCK;
    stream->has_ip = attributes.sample_type & PERF_SAMPLE_IP;
    stream->only_target =
        (stream->only_target || !stream->events.count) && open == events_open_on_target;
    return open(&stream->events, stream->set->registry, attributes, (int)ring->cpu, ring->fd);
}

struct error *stream_add_event(struct stream *stream, struct perf_event_attr attributes,
                               __typeof__(events_open_on_cpu) *open)
{
    vector_for_each (ring, &stream->rings)
        TRY(stream_add_event_to_ring(stream, ring, attributes, open));
    return NULL;
}

bool event_is_page_fault(const struct perf_event_attr *attributes, const char *name)
{
    if (attributes->type == PERF_TYPE_TRACEPOINT)
        return text_starts_with(name, "exceptions:page_fault");
    return attributes->type == PERF_TYPE_SOFTWARE &&
           (attributes->config == PERF_COUNT_SW_PAGE_FAULTS ||
            attributes->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
            attributes->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

void stream_expect_own_faults(struct stream *stream)
{
    if (!stream->scope->plan->whole_system || stream->own_pid)
        return;
    stream->own_pid = (uint32_t)getpid();
    // The stream without a decoder is the copier's.
    vector_for_each (other, &stream->set->list)
        if (*other == stream || !(*other)->decode)
            vector_for_each (ring, &(*other)->rings)
                ring_touch(ring);
}

// The thread and the time come first in a sample, after its address, and last in any other record.
static size_t origin_offset(const struct stream *stream, struct perf_event_header header)
{
    return header.type == PERF_RECORD_SAMPLE ? sizeof(header) + stream->has_ip * sizeof(uint64_t)
                                             : header.size - 2 * sizeof(uint64_t);
}

uint64_t stream_record_time(const struct stream *stream, const struct ring *ring)
{
    return ring_word(ring, origin_offset(stream, ring_header(ring)) + sizeof(uint64_t));
}

// Readers must know which part of a sequence of events has holes. Samples are independent, so their
// loss needs no span.
static void send_loss(const struct stream *stream, struct message when, uint64_t since_ns,
                      enum incident_kind kind, uint64_t count)
{
    since_ns = kind == INCIDENT_KERNEL_EVENTS_LOST ? minimum(since_ns, when.time_ns) : when.time_ns;
    send_row(stream->sender, TRACE_INCIDENTS,
             (union trace_row){
                 .incident = {since_ns, kind, when.cpu, count, "", when.time_ns - since_ns}});
}

static void report_loss(struct stream *stream, struct ring *ring, struct message when,
                        enum incident_kind kind, uint64_t count)
{
    ring->announced_loss += count;
    stream->announced_loss += count;
    if (stream->filter_loss)
        count = stream->filter_loss(stream->context, count);
    if (count)
        send_loss(stream, when, ring->last_ns, kind, count);
}

// The kernel announces a loss with the ring's next record, which on a quiet CPU comes much later.
// But nothing was lost once the ring had been emptied.
static struct message end_of_loss(const struct stream *stream, const struct ring *ring,
                                  struct message announcement)
{
    if (stream->loss_kind == INCIDENT_KERNEL_EVENTS_LOST && ring->emptied_ns)
        announcement.time_ns = minimum(announcement.time_ns, ring->emptied_ns);
    return announcement;
}

// False for the record of a process that turns out not to be the target's.
static bool admit(const struct stream *stream, struct perf_event_header header,
                  struct message origin)
{
    struct task_table *tasks = stream->tasks;
    if (!tasks->admit || !stream->only_target || header.type == PERF_RECORD_LOST ||
        header.type == PERF_RECORD_THROTTLE || header.type == PERF_RECORD_UNTHROTTLE)
        return true;
    return task_table_has_running(tasks, origin, record_is_in_user(header)) ||
           tasks->admit(tasks->admit_context, origin);
}

void stream_read_record(struct stream *stream, struct ring *ring)
{
    struct perf_event_header header = ring_header(ring);
    uint64_t thread = ring_word(ring, origin_offset(stream, header));
    struct message origin = {.time_ns =
                                 sender_time(stream->sender, stream_record_time(stream, ring)),
                             .pid = (uint32_t)thread,
                             .tid = (uint32_t)(thread >> 32),
                             .cpu = ring->cpu};
    if (header.type == PERF_RECORD_LOST)
        report_loss(stream, ring, end_of_loss(stream, ring, origin), stream->loss_kind,
                    ring_word(ring, sizeof(header) + sizeof(uint64_t)));
    else if (header.type == PERF_RECORD_THROTTLE)
        send_incident(stream->sender, origin, INCIDENT_THROTTLED, 1);
    ring->last_ns = origin.time_ns;
    ring->emptied_ns = 0;
    if (admit(stream, header, origin))
        stream->decode(stream, ring, origin);
    ring_pass(ring, header.size);
    // Records of one ring tend to be of one size.
    ring_prefetch(ring, header.size, minimum(header.size, PREFETCH_SIZE));
    if (!stream->set->drainers || !drainers_have_work(stream->set->drainers))
        ring_release(ring);
}

void stream_note_emptied(struct stream *stream)
{
    vector_for_each (ring, &stream->rings)
        if (ring->last_ns && !ring->emptied_ns)
            ring->emptied_ns = sender_now_ns(stream->sender);
}

void stream_report_drops(struct stream *stream)
{
    if (stream->dropped)
        send_loss(stream, sender_header(stream->sender, MESSAGE_ROW),
                  stream->first_drop_ns ?: UINT64_MAX, stream->drop_kind, stream->dropped);
    stream->dropped = stream->first_drop_ns = 0;
}

void stream_settle_loss(struct stream *stream)
{
    vector_for_each (ring, &stream->rings) {
        uint64_t total = events_read(&stream->events, (int)ring->cpu).lost;
        if (total <= ring->announced_loss)
            continue;
        // The kernel's loss count also includes samples that it chose not to write although the
        // ring had room.
        bool skipped = stream->loss_kind == INCIDENT_RING_FULL && !ring->may_have_filled;
        struct message now = sender_header(stream->sender, MESSAGE_ROW);
        report_loss(stream, ring, end_of_loss(stream, ring, now),
                    skipped ? INCIDENT_SKIPPED : stream->loss_kind, total - ring->announced_loss);
    }
}
