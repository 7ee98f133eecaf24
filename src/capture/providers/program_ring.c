#include "capture/providers/program_ring.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/event_messages.h"
#include "trace_writer/event_run.h"

// A ring is left until it holds this much, so that blocks are long and compress well.
#define WORTH_READING (256 * KIB)
// A ring that took longer than this to reach that size frees its pages. A busy ring keeps them,
// since its thread would pay for each again.
#define SLOW_AFTER_NS (100 * NS_PER_MS)
// A stamp that is further than this out of order was never read from a clock.
#define MAX_DISORDER_NS ((int64_t)NS_PER_MS)

// Flat out, a thread writes under 2 bytes a nanosecond. We poll before it can fill a quarter of its
// ring.
#define RING_BYTES_PER_POLL_NS 8
#define MIN_POLL_INTERVAL_NS (500 * NS_PER_US)
#define MAX_POLL_INTERVAL_NS (4 * NS_PER_MS)

#define PREFETCH_DISTANCE 1024

struct seen_drops {
    uint64_t count, until_ns;
};

struct program_ring {
    struct program *program;
    struct kt_ring *shared;
    uint64_t capacity;
    void *segment;
    uint64_t segment_size;
    bool ours;
    uint64_t position;     // The next record's position.
    uint64_t tail;         // What the writer has been told: `position`, rounded down to a page.
    uint64_t read_ns;      // When it was last read.
    uint32_t own_tid, tid; // The thread's id in the program's namespace, and in ours.
    struct event_context context; // The last event's context.
    struct seen_drops full, oversized;
};

uint64_t ring_poll_interval_ns(uint64_t capacity)
{
    return minimum(maximum(capacity / RING_BYTES_PER_POLL_NS, MIN_POLL_INTERVAL_NS),
                   MAX_POLL_INTERVAL_NS);
}

static uint8_t *data_of(const struct program_ring *ring)
{
    return kt_ring_data(ring->shared, ring->capacity);
}

// A small ring's data may share a page with its header, so its pages are never freed.
static bool is_small(const struct program_ring *ring)
{
    return ring->capacity == KT_SMALL_RING_CAPACITY;
}

struct program_ring *program_ring_create(struct program *program, uint64_t offset, uint64_t size)
{
    char *segment =
        offset >= KT_HEADER_SIZE ? program_memory_map(&program->memory, offset, size) : NULL;
    if (!segment)
        return NULL;
    void *shared = size == KT_SEGMENT_UNIT ? segment + size - KT_SMALL_RING_SIZE : segment;
    struct program_ring *ring = allocate(1, sizeof(*ring));
    *ring = (struct program_ring){program,
                                  shared,
                                  kt_ring_capacity(size),
                                  segment,
                                  size,
                                  .tid = (uint32_t)program->memory.pid,
                                  .context.cpu = EVENT_NO_CPU};
    return ring;
}

void program_ring_destroy(struct program_ring *ring)
{
    if (ring->ours && !is_small(ring))
        madvise(data_of(ring), ring->capacity + KT_MAX_RECORD_SIZE, MADV_REMOVE);
    munmap(ring->segment, ring->segment_size);
    free(ring);
}

// The result is negative before the start of the trace.
static int64_t time_of(const struct provider_session *session, uint64_t stamp)
{
    return tick_clock_convert(&session->clock, stamp) - (int64_t)session->sender->start_ns;
}

static uint64_t clamp(int64_t time_ns, uint64_t earliest_ns, uint64_t latest_ns)
{
    return (uint64_t)maximum(minimum(time_ns, (int64_t)latest_ns), (int64_t)earliest_ns);
}

static void report_drops(struct program_ring *ring, const struct kt_drops *drops,
                         struct seen_drops *seen, enum incident_kind kind)
{
    uint64_t count = drops->count;
    if (count == seen->count)
        return;
    struct program *program = ring->program;
    const struct provider_session *session = program->session;
    uint64_t now_ns = sender_now_ns(session->sender);
    uint64_t since_ns = clamp(time_of(session, drops->first_stamp), seen->until_ns, now_ns);
    uint64_t until_ns = clamp(time_of(session, drops->last_stamp), since_ns, now_ns);
    struct message since = {.time_ns = since_ns, .tid = program_thread(program, ring->shared->tid)};
    program_report_loss(program, since, until_ns - since_ns, kind, count - seen->count);
    *seen = (struct seen_drops){count, until_ns};
    if (kind == INCIDENT_EVENTS_LOST && !(ring->capacity >> session->request.ring_size_log2))
        send_note(session->sender,
                  "%s lost events in a ring that it had room to make only %s; raise its ulimit "
                  "-v and -f, since --buffer cannot help",
                  program->name, format_size(ring->capacity).text);
}

static void send_block(struct program_ring *ring)
{
    struct provider_session *session = ring->program->session;
    if (!session->encoder.block.count)
        return;
    struct trace_event_block block = event_encoder_take(&session->encoder);
    send_event_block(session->sender, (uint32_t)ring->program->memory.pid, ring->tid, &block);
}

// Lets the writer use what has been read. Pages can safely be freed only before the writer is told.
static void give_back(struct program_ring *ring, bool free_pages)
{
    uint64_t tail = is_small(ring) ? ring->position : ring->position & -(uint64_t)getpagesize();
    while (free_pages && !is_small(ring) && ring->tail < tail) {
        uint64_t offset = ring->tail % ring->capacity;
        uint64_t size = minimum(tail - ring->tail, ring->capacity - offset);
        madvise(data_of(ring) + offset, size, MADV_REMOVE);
        ring->tail += size;
    }
    ring->tail = tail;
    atomic_store_explicit(&ring->shared->tail, tail, memory_order_release);
}

static void set_context(struct program_ring *ring, uint64_t word)
{
    ring->context.cpu = (uint32_t)minimum(word >> 32, (uint64_t)EVENT_NO_CPU);
    if ((uint32_t)word == ring->own_tid)
        return;
    send_block(ring);
    ring->own_tid = (uint32_t)word;
    ring->tid = program_thread(ring->program, ring->own_tid);
}

// Returns the record's size, or 0 if it is larger than `room`.
static inline uint64_t read_values(const volatile uint64_t *record, uint64_t room,
                                   const struct event_layout *layout, struct event_value *values)
{
    uint64_t size = sizeof(*record) * (1 + layout->field_count);
    const volatile uint64_t *next = record + 1;
    for (unsigned i = 0; i < layout->field_count && size <= room; i++) {
        values[i].number = *next++;
        if (!(layout->variable >> i & 1))
            continue;
        uint64_t padded = kt_padded(minimum(values[i].size, room));
        values[i].data = (const uint8_t *)next;
        next += padded / sizeof(*next);
        size += padded;
    }
    return size <= room ? size : 0;
}

static inline const struct event_layout *layout_of(struct program *program, unsigned id)
{
    static const struct event_layout context = {.field_count = 1};
    if (id < program->events.count && program->events.items[id].known)
        return &program->events.items[id].layout;
    if (id == KT_RECORD_CONTEXT)
        return &context;
    const struct program_event *event = program_learn_event(program, id);
    return event ? &event->layout : NULL;
}

// Reads on for as long as the records are events of numbers, in order, and nothing else is unusual.
__attribute__((noinline)) static void read_run(struct program_ring *ring, uint64_t head,
                                               uint64_t until_ns)
{
    struct provider_session *session = ring->program->session;
    const struct program_event *events = ring->program->events.items;
    const size_t event_count = ring->program->events.count;
    struct tick_clock clock = session->clock;
    clock.latest.clock_ns -= session->sender->start_ns;
    uint64_t offset = ring->position & (ring->capacity - 1);
    const uint8_t *start = data_of(ring) + offset, *next = start;
    // The record that reaches the end of the ring is left to the caller.
    const uint8_t *end = start + minimum(head - ring->position, ring->capacity - offset);
    struct event_run run = event_run_open(&session->encoder);
    while (next < end) {
        const volatile uint64_t *record = (const uint64_t *)next;
        uint64_t first = *record, id = first >> KT_STAMP_BITS;
        uint64_t time_ns = (uint64_t)tick_clock_convert(&clock, first);
        if (id >= event_count || time_ns > until_ns || time_ns < run.last_ns)
            break;
        struct event_layout layout = events[id].layout;
        const uint8_t *after = next + sizeof(*record) * (1 + layout.field_count);
        if (layout.variable || after > end ||
            !event_run_add(&run, layout.type, layout.field_count, time_ns, record + 1))
            break;
        __builtin_prefetch(next + PREFETCH_DISTANCE);
        next = after;
    }
    event_run_close(&run, &session->encoder);
    ring->context.time_ns = run.last_ns;
    ring->position += (uint64_t)(next - start);
}

// Returns false at an invalid record.
static bool read_records(struct program_ring *ring, uint64_t head, uint64_t until_ns, bool slow)
{
    struct program *program = ring->program;
    struct provider_session *session = program->session;
    int64_t now_ns = (int64_t)sender_now_ns(session->sender);
    const uint8_t *data = data_of(ring);
    struct event_value values[MAX_ENTRY_FIELDS] = {0};
    while (ring->position < head) {
        const volatile uint64_t *record =
            (const uint64_t *)(data + (ring->position & (ring->capacity - 1)));
        uint64_t first = *record, last_ns = ring->context.time_ns;
        unsigned id = (unsigned)(first >> KT_STAMP_BITS);
        int64_t time_ns = time_of(session, first);
        if (time_ns > now_ns + MAX_DISORDER_NS || time_ns < (int64_t)last_ns - MAX_DISORDER_NS)
            return false;
        if (time_ns > (int64_t)until_ns)
            break;
        const struct event_layout *layout = layout_of(program, id);
        uint64_t room = minimum(head - ring->position, (uint64_t)KT_MAX_RECORD_SIZE);
        uint64_t size = layout ? read_values(record, room, layout, values) : 0;
        if (!size)
            return false;
        ring->context.time_ns = (uint64_t)maximum(time_ns, (int64_t)last_ns);
        if (!event_encoder_accepts(&session->encoder, ring->context.time_ns)) {
            send_block(ring);
            give_back(ring, slow);
        }
        if (layout->type)
            event_encoder_add(&session->encoder, layout, &ring->context, values);
        else if (id == KT_RECORD_CONTEXT)
            set_context(ring, values[0].number);
        ring->position += size;
        if (layout->type && !layout->variable)
            read_run(ring, head, until_ns);
    }
    return true;
}

static bool is_ours(struct program_ring *ring)
{
    struct slot slot = ring->program->slot;
    if (!ring->ours &&
        ring->shared->session_tag == kt_ring_session_tag(slot.index, slot.generation)) {
        ring->ours = true;
        // Looks the thread up now, while it most likely still exists.
        set_context(ring, (uint64_t)EVENT_NO_CPU << 32 | ring->shared->tid);
    }
    return ring->ours;
}

void program_ring_read(struct program_ring *ring, uint64_t until_ns, bool all)
{
    if (!is_ours(ring))
        return;
    report_drops(ring, &ring->shared->full, &ring->full, INCIDENT_EVENTS_LOST);
    report_drops(ring, &ring->shared->oversized, &ring->oversized, INCIDENT_EVENTS_OVERSIZED);
    uint64_t head = ring->shared->head, waiting = head - ring->position;
    if (!waiting || (!all && waiting < minimum(ring->capacity / 16, WORTH_READING)))
        return;

    bool slow = until_ns - ring->read_ns > SLOW_AFTER_NS && waiting < 2 * WORTH_READING;
    ring->read_ns = until_ns;
    if (waiting > ring->capacity || head % sizeof(uint64_t) ||
        !read_records(ring, head, until_ns, slow)) {
        program_note_damage(ring->program);
        ring->position = head & -sizeof(uint64_t);
        slow = false;
    }
    send_block(ring);
    give_back(ring, slow);
}
