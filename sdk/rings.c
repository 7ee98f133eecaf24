#include "sdk/rings.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "sdk/huge_pages.h"
#include "sdk/sessions.h"

// Fractions of ulimit -v. Rings share the first. Past that they get the smallest size, up to the
// second. The small rings that threads start with get as much again.
#define USUAL_ADDRESS_FRACTION 64
#define MAX_ADDRESS_FRACTION 16
#define ROOM_FRACTION 4

_Thread_local struct kt_thread_rings kt_thread_rings __attribute__((tls_model("initial-exec")));

static bool session_has_ended(uint64_t session_tag)
{
    unsigned slot = (unsigned)(session_tag - 1) % KT_MAX_SESSIONS;
    return session_tag != kt_ring_session_tag(slot, kt_memory->slots[slot].generation);
}

struct wanted_ring {
    uint64_t session_tag, least_size, most_size;
};

// A ring that this session already reads can be reused. Another session's ring cannot.
static bool suits(const struct kt_segment_use *use, const void *context)
{
    const struct wanted_ring *wanted = context;
    uint64_t current = use->session_tag;
    const struct kt_ring *ring = use->address;
    // Skips a small ring that is over half full, or each thread in turn would fill it and take a
    // larger one.
    if (use->size == KT_SMALL_RING_SIZE && current == wanted->session_tag &&
        ring->head - ring->tail > KT_SMALL_RING_CAPACITY / 2)
        return false;
    return use->size >= wanted->least_size && use->size <= wanted->most_size &&
           (current == wanted->session_tag || session_has_ended(current));
}

static struct kt_segment_use *reuse_ring(struct wanted_ring wanted)
{
    struct kt_segment_use *use;
    // Another thread may take a ring, use it and end between the test and the taking.
    while ((use = kt_segment_reuse(KT_SEGMENT_RING, suits, &wanted)) && !suits(use, &wanted))
        use->tid = 0;
    return use;
}

static uint64_t mapped_for_rings(bool small)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < kt_segments_count(); i++) {
        const struct kt_segment_use *use = kt_segment_at(i);
        if (use->address && use->kind == KT_SEGMENT_RING &&
            (use->size == KT_SMALL_RING_SIZE) == small)
            size += kt_segment_mapped_size(use);
    }
    return size;
}

// Under ulimit -v, every address that a ring takes is one that malloc cannot have. Each ring leaves
// most of the allowance to later threads. Returns 0 if no new ring is affordable.
static unsigned affordable_size_log2(unsigned size_log2)
{
    uint64_t limit = kt_address_limit(), room = kt_segments_file_room();
    if (limit != UINT64_MAX) {
        uint64_t mapped = mapped_for_rings(false), allowance = limit / USUAL_ADDRESS_FRACTION;
        if (mapped > limit / MAX_ADDRESS_FRACTION)
            return 0;
        uint64_t left = allowance > mapped ? allowance - mapped : 0;
        room = left < room ? left : room;
    }
    while (size_log2 > KT_MIN_RING_LOG2 && UINT64_C(1) << size_log2 > room / ROOM_FRACTION)
        size_log2--;
    return size_log2;
}

static struct kt_segment_use *find_ring(uint64_t session_tag, unsigned wanted_log2)
{
    unsigned size_log2 = affordable_size_log2(wanted_log2);
    struct wanted_ring wanted = {session_tag, kt_ring_segment_size(size_log2),
                                 kt_ring_segment_size(wanted_log2)};
    struct kt_segment_use *use = reuse_ring(wanted);
    // The program may have used up nearly all of its addresses.
    for (; !use && size_log2 >= KT_MIN_RING_LOG2; size_log2--)
        use = kt_segment_add(KT_SEGMENT_RING, kt_ring_segment_size(size_log2));
    wanted.least_size = kt_ring_segment_size(KT_MIN_RING_LOG2);
    return use ?: reuse_ring(wanted);
}

// Under ulimit -v, a thread gets a larger ring only once it has filled a small one.
static struct kt_segment_use *find_small_ring(uint64_t session_tag)
{
    uint64_t limit = kt_address_limit();
    if (limit == UINT64_MAX)
        return NULL;
    struct kt_segment_use *use =
        reuse_ring((struct wanted_ring){session_tag, 0, KT_SMALL_RING_SIZE});
    if (use || mapped_for_rings(true) > limit / MAX_ADDRESS_FRACTION)
        return use;
    return kt_segment_add(KT_SEGMENT_RING, KT_SMALL_RING_SIZE);
}

static struct kt_segment_use *take_ring(unsigned slot, uint32_t generation, bool may_be_small)
{
    const struct kt_request *request = &kt_memory->requests[slot];
    unsigned size_log2 = request->ring_size_log2;
    if (size_log2 < KT_MIN_RING_LOG2 || size_log2 > KT_MAX_RING_LOG2)
        return NULL;
    uint64_t session_tag = kt_ring_session_tag(slot, generation);
    struct kt_segment_use *use = may_be_small ? find_small_ring(session_tag) : NULL;
    use = use ?: find_ring(session_tag, size_log2);
    if (!use)
        return NULL;

    struct kt_ring *ring = use->address;
    // One of these fields was the previous thread's last store, so reading them makes its other
    // stores visible.
    (void)(ring->head + ring->full.count + ring->oversized.count);
    use->capacity = kt_ring_capacity(use->size);
    use->data = kt_ring_data(ring, use->capacity);
    if (use->session_tag != session_tag) {
        kt_huge_pages_start(use);
        ring->session_tag = 0;
        ring->head = ring->tail = 0;
        ring->full.count = ring->full.head = ring->oversized.count = ring->oversized.head = 0;
    }
    ring->tid = (uint32_t)use->tid;
    use->generation = generation;
    use->clock = request->clock;
    use->limit = 0;
    use->cpu = NO_CONTEXT;
    ring->session_tag = use->session_tag = session_tag;
    return use;
}

// Signals are blocked, so that no handler finds the thread's rings half set up.
static struct kt_segment_use *arrange_ring(unsigned slot, unsigned depth)
{
    uint32_t epoch = kt_process_ready();
    if (kt_thread_rings.epoch != epoch)
        kt_thread_rings = (struct kt_thread_rings){epoch};
    uint32_t generation = kt_memory->slots[slot].generation;
    if (!kt_memory->slots[slot].active || !kt_sessions_can_deliver(slot))
        return NULL;

    struct kt_segment_use *use = kt_ring_find(slot, depth);
    if (!use) {
        uint16_t *number = &kt_thread_rings.numbers[depth % MAX_WRITE_DEPTH][slot];
        if (*number)
            kt_segment_at(*number - 1)->tid = 0;
        use = take_ring(slot, generation, true);
        *number = use ? (uint16_t)(use - kt_segment_at(0) + 1) : 0;
    }
    if (!use)
        kt_memory->slots[slot].events_without_ring++;
    return use;
}

static struct kt_segment_use *enlarge_ring(unsigned slot, unsigned depth)
{
    struct kt_segment_use *small = kt_ring_find(slot, depth);
    struct kt_segment_use *use = small ? take_ring(slot, small->generation, false) : NULL;
    if (use) {
        kt_thread_rings.numbers[depth % MAX_WRITE_DEPTH][slot] =
            (uint16_t)(use - kt_segment_at(0) + 1);
        small->tid = 0;
    }
    return use;
}

static struct kt_segment_use *without_signals(typeof(arrange_ring) *step, unsigned slot,
                                              unsigned depth)
{
    int saved_errno = errno;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    struct kt_segment_use *use = step(slot, depth);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
    return use;
}

struct kt_segment_use *kt_ring_arrange(unsigned slot, unsigned depth)
{
    return without_signals(arrange_ring, slot, depth);
}

bool kt_ring_enlarge(unsigned slot, unsigned depth)
{
    return without_signals(enlarge_ring, slot, depth);
}
