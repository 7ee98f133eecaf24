#include "capture/copier/copies.h"

#include "os/clock.h"

// The kernel writes a copy and its record within microseconds, unless a hypervisor takes the CPU.
#define COPY_LIFETIME_NS (50 * NS_PER_MS)
#define MAX_WAIT_NS NS_PER_MS
#define MAX_WAIT_AT_UPROBE_NS COPY_LIFETIME_NS

#define THREAD_OFFSET 8
#define TIME_OFFSET 16

static void forget_latest(struct copies *copies)
{
    ring_pass(copies->ring, copies->scanned);
    copies->scanned = copies->chunks.count = 0;
    copies->flags = 0;
    copies->consumers.count = 0;
}

// Reads the next record, if there is one from no later than `clock_ns`.
static bool scan(struct copies *copies, uint64_t clock_ns)
{
    struct ring *ring = copies->ring;
    if (ring->tail + copies->scanned == ring->head)
        ring_refresh(ring);
    if (ring->tail + copies->scanned == ring->head)
        return false;
    struct perf_event_header header;
    ring_copy(ring, copies->scanned, &header, sizeof(header));
    if (header.type != PERF_RECORD_SAMPLE) {
        copies->scanned += header.size;
        copies->loss_has_come = true;
        return true;
    }
    uint64_t time_ns = ring_word(ring, copies->scanned + TIME_OFFSET);
    if (time_ns > clock_ns) {
        ring_prefetch(ring, copies->scanned + header.size,
                      STREAM_SAMPLE_BODY + sizeof(struct copy_chunk));
        return false;
    }
    struct copy_chunk chunk;
    ring_copy(ring, copies->scanned + STREAM_SAMPLE_BODY, &chunk, sizeof(chunk));
    if (chunk.flags & CHUNK_FIRST) {
        forget_latest(copies);
        copies->follows_loss = copies->loss_has_come;
        copies->loss_has_come = false;
        copies->clock_ns = time_ns;
        copies->tid = (uint32_t)(ring_word(ring, THREAD_OFFSET) >> 32);
        copies->stack_pointer = chunk.stack_pointer;
        copies->pc = chunk.pc;
        copies->life = chunk.life;
        memcpy(copies->registers, chunk.registers, sizeof(chunk.registers));
    }
    if (chunk.flags & CHUNK_FIRST || copies->chunks.count) {
        copies->flags = chunk.flags;
        vector_push(&copies->chunks, {{chunk.start, chunk.size},
                                      copies->scanned + STREAM_SAMPLE_BODY + sizeof(chunk)});
    }
    copies->scanned += header.size;
    return true;
}

// The kernel may still be writing the copy. Returns false if it was lost: the next copy is then
// another record's.
static bool scan_next_copy(struct copies *copies, uint64_t record_ns, uint64_t wait_ns)
{
    for (bool is_late = false; copies->clock_ns <= record_ns || !(copies->flags & CHUNK_LAST);) {
        if (copies->loss_has_come)
            break;
        if (scan(copies, UINT64_MAX))
            continue;
        if (is_late)
            break;
        is_late = clock_now_ns() > record_ns + wait_ns;
    }
    return copies->clock_ns > record_ns && !copies->follows_loss;
}

static bool is_spent(const struct copies *copies, const void *consumer, uint64_t record_ns)
{
    vector_for_each (earlier, &copies->consumers)
        if (*earlier == consumer || (copies->loss_has_come && record_ns > copies->clock_ns))
            return true;
    return false;
}

struct copied_stack copies_take(struct copies *copies, const void *consumer, struct copy_key key)
{
    while (scan(copies, key.clock_ns))
        ;
    bool is_shared = key.timing == COPY_AFTER_RECORDS;
    if (((is_shared || key.timing == COPY_AFTER_RECORD) &&
         !scan_next_copy(copies, key.clock_ns, is_shared ? MAX_WAIT_AT_UPROBE_NS : MAX_WAIT_NS)) ||
        !copies->chunks.count || (!is_shared && is_spent(copies, consumer, key.clock_ns)) ||
        copies->tid != key.origin.tid || copies->stack_pointer != key.stack_pointer ||
        copies->pc != key.pc)
        return (struct copied_stack){0};
    vector_push(&copies->consumers, consumer);
    return (struct copied_stack){copies->ring,  copies->chunks.items, copies->chunks.count,
                                 copies->flags, copies->life,         copies->registers};
}

void copies_catch_up(struct copies *copies, uint64_t clock_ns)
{
    while (scan(copies, clock_ns))
        ;
    // A copy that is kept must leave room in the ring for the next.
    bool is_in_the_way = copies->consumers.count && copies->scanned > copies->ring->size / 8;
    if (is_in_the_way || !copies->chunks.count || copies->clock_ns + COPY_LIFETIME_NS < clock_ns)
        forget_latest(copies);
}

void copies_deinit(struct copies *copies)
{
    vector_deinit(&copies->chunks);
    vector_deinit(&copies->consumers);
}
