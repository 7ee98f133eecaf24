// Writes an event into the calling thread's ring, for each session that wants it.
#include "sdk/write.h"

#include <time.h>

#include <kerntide/event.h>

#include "abi/ticks.h"
#include "sdk/cpu.h"
#include "sdk/huge_pages.h"
#include "sdk/rings.h"
#include "sdk/sessions.h"

#define MAX_FIELDS 33
// While a ring stays full, its recorder is checked on once in so many events.
#define DROPS_BETWEEN_CHECKS 65536
#define BYTES_BETWEEN_CHECKS (512 << 10)

#define relaxed_load(pointer) atomic_load_explicit(pointer, memory_order_relaxed)
#define relaxed_store(pointer, value) atomic_store_explicit(pointer, value, memory_order_relaxed)

// An event whose size is known. A string is measured once, since another thread may change it.
struct measured_event {
    unsigned id, field_count;
    uint64_t variable, size;
    const uint64_t *values; // A number, or a pointer and a size, for each field.
    uint64_t sizes[MAX_FIELDS];
};

// The fast path's cache: the ring that the thread last wrote to outside a signal handler, and the
// conditions for writing there directly. The event must have only numbers, and be for that session
// alone, on the same CPU.
static _Thread_local struct {
    // The session's bit. While the cache is empty, a value that no site's byte can have.
    uint32_t sessions;
    uint32_t epoch, generation, cpu;
    const _Atomic uint32_t *generation_now;
    const volatile uint32_t *cpu_now;
    _Atomic uint64_t *head;
    uintptr_t origin; // The address of position 0, for this lap of the ring.
    uint64_t position, limit;
} fast_path __attribute__((tls_model("initial-exec"))) = {.sessions = UINT32_MAX};

static void open_fast_path(const struct kt_segment_use *use, unsigned slot, uint64_t position)
{
    struct kt_ring *ring = relaxed_load(&use->address);
    uint64_t lap = position & -use->capacity;
    fast_path.cpu_now = kt_cpu_address();
    fast_path.sessions =
        fast_path.cpu_now && use->clock == KT_CLOCK_TICKS ? 1U << slot : UINT32_MAX;
    fast_path.epoch = kt_thread_rings.epoch;
    fast_path.generation_now = &kt_memory->slots[slot].generation;
    fast_path.generation = use->generation;
    fast_path.cpu = use->cpu;
    fast_path.head = &ring->head;
    fast_path.origin = (uintptr_t)use->data - lap;
    fast_path.position = position;
    fast_path.limit = use->limit < lap + use->capacity ? use->limit : lap + use->capacity;
}

static uint64_t read_stamp(const struct kt_segment_use *use)
{
    if (use->clock == KT_CLOCK_TICKS)
        return kt_ticks();
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t first_word(unsigned id, uint64_t stamp)
{
    return (uint64_t)id << KT_STAMP_BITS | (stamp & KT_STAMP_MASK);
}

// The mask keeps a write inside the ring, even if the program has overwritten the head.
static inline uint64_t *place_of(const struct kt_segment_use *use, uint64_t position)
{
    return (uint64_t *)(use->data + (position & (use->capacity - 8)));
}

static void measure(struct measured_event *event)
{
    const uint64_t *value = event->values;
    event->size = sizeof(uint64_t) * (1 + event->field_count);
    for (unsigned i = 0; i < event->field_count; i++, value++) {
        if (!(event->variable >> i & 1))
            continue;
        const char *data = (const char *)(uintptr_t)*value++;
        event->sizes[i] = !data                  ? 0
                          : *value == UINT64_MAX ? strnlen(data, KT_MAX_RECORD_SIZE)
                                                 : *value;
        event->size += kt_padded(event->sizes[i]);
    }
}

static void copy_fields(const struct measured_event *event, uint64_t *out)
{
    const uint64_t *value = event->values;
    for (unsigned i = 0; i < event->field_count; i++, value++) {
        if (!(event->variable >> i & 1)) {
            *out++ = *value;
            continue;
        }
        const void *data = (const void *)(uintptr_t)*value++;
        *out++ = event->sizes[i];
        if (event->sizes[i])
            memcpy(out, data, event->sizes[i]);
        out += kt_padded(event->sizes[i]) / sizeof(*out);
    }
}

// Returns whether this is a moment to check on the recorder.
static bool count_drop(struct kt_drops *drops, uint64_t head, uint64_t stamp)
{
    bool first = relaxed_load(&drops->head) != head + 1;
    if (first) {
        relaxed_store(&drops->head, head + 1);
        relaxed_store(&drops->first_stamp, stamp);
    }
    relaxed_store(&drops->last_stamp, stamp);
    uint64_t count = relaxed_load(&drops->count) + 1;
    atomic_store_explicit(&drops->count, count, memory_order_release);
    return first || count % DROPS_BETWEEN_CHECKS == 0;
}

// Returns false if the recorder has died. Checking whenever it is behind, and not only once the
// ring is full, keeps a dead recorder from costing the whole ring's memory.
static bool renew_limit(struct kt_segment_use *use, unsigned slot, uint64_t end)
{
    struct kt_ring *ring = relaxed_load(&use->address);
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    uint64_t limit = tail + use->capacity, next_check = end + BYTES_BETWEEN_CHECKS;
    if (end <= limit && end - tail >= BYTES_BETWEEN_CHECKS &&
        !kt_sessions_check(slot, use->generation))
        return false;
    if (end <= limit && end > use->pace.due)
        kt_huge_pages_advance(use, end);
    next_check = use->pace.due < next_check ? use->pace.due : next_check;
    use->limit = limit < next_check ? limit : next_check;
    return true;
}

// Enlarging takes system calls, so it is tried once for each run of drops.
static bool try_larger_ring(const struct kt_segment_use *use, unsigned slot, unsigned depth,
                            uint64_t head)
{
    struct kt_ring *ring = relaxed_load(&use->address);
    if (use->capacity != KT_SMALL_RING_CAPACITY || relaxed_load(&ring->full.head) == head + 1)
        return false;
    // The small ring may pass to another thread.
    fast_path.sessions = UINT32_MAX;
    return kt_ring_enlarge(slot, depth);
}

// NOLINTNEXTLINE(misc-no-recursion): once, for a larger ring.
static void write_to_slot(const struct measured_event *event, unsigned slot, unsigned depth)
{
    struct kt_segment_use *use = kt_ring_find(slot, depth) ?: kt_ring_arrange(slot, depth);
    if (!use)
        return;
    struct kt_ring *ring = relaxed_load(&use->address);
    uint64_t head = relaxed_load(&ring->head), stamp = read_stamp(use);
    if (event->size > KT_MAX_RECORD_SIZE) {
        count_drop(&ring->oversized, head, stamp);
        return;
    }
    uint32_t cpu = kt_cpu(), generation = use->generation;
    uint64_t end = head + event->size + (cpu != use->cpu ? KT_CONTEXT_SIZE : 0);
    if (end > use->limit && !renew_limit(use, slot, end))
        return;
    if (end > use->limit) {
        if (try_larger_ring(use, slot, depth, head))
            write_to_slot(event, slot, depth);
        else if (count_drop(&ring->full, head, stamp))
            kt_sessions_check(slot, generation);
        return;
    }
    if (cpu != use->cpu) {
        uint64_t *context = place_of(use, head);
        context[0] = first_word(KT_RECORD_CONTEXT, stamp);
        context[1] = (uint64_t)cpu << 32 | (uint32_t)relaxed_load(&use->tid);
        use->cpu = cpu;
    }
    uint64_t *record = place_of(use, end - event->size);
    record[0] = first_word(event->id, stamp);
    copy_fields(event, record + 1);
    if (!depth)
        open_fast_path(use, slot, end & -sizeof(*record));
    atomic_store_explicit(&ring->head, end, memory_order_release);
}

__attribute__((noinline)) static void write_any(const struct kt_site *site, const uint64_t *values,
                                                unsigned depth)
{
    struct measured_event event;
    event.id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    event.field_count = KT_LOAD_(&site->field_count);
    event.variable = KT_LOAD_(&site->variable);
    event.values = values;
    measure(&event);
    unsigned sessions = (uint8_t)KT_LOAD_(KT_LOAD_(&site->sessions));
    for (; sessions; sessions &= sessions - 1)
        write_to_slot(&event, (unsigned)__builtin_ctz(sessions), depth);
    kt_leave(depth);
}

void kt_write_numbers(unsigned id, unsigned slot, const uint64_t *numbers, unsigned count)
{
    unsigned depth = kt_enter();
    struct measured_event event = {id, count, .values = numbers};
    measure(&event);
    write_to_slot(&event, slot, depth);
    kt_leave(depth);
}

static inline bool fast_path_is_open(const struct kt_site *site)
{
    return (uint8_t)KT_LOAD_(KT_LOAD_(&site->sessions)) == fast_path.sessions &&
           relaxed_load(&kt_fork_state.epoch) == fast_path.epoch &&
           relaxed_load(fast_path.generation_now) == fast_path.generation &&
           *fast_path.cpu_now == fast_path.cpu;
}

static inline bool write_by_fast_path(const struct kt_site *site, const uint64_t *values)
{
    uint64_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (KT_LOAD_(&site->variable) || !fast_path_is_open(site))
        return false;
    size_t field_count = KT_LOAD_(&site->field_count);
    _Atomic uint64_t *head = fast_path.head;
    uint64_t position = fast_path.position, end = position + sizeof(uint64_t) * (1 + field_count);
    if (end > fast_path.limit)
        return false;
    uint64_t *record = (uint64_t *)(fast_path.origin + position);
    // Copies one word at a time, as the caller stored them. A wider load would defeat store
    // forwarding.
    for (size_t i = field_count; i; i--)
        record[i] = ((const volatile uint64_t *)values)[i - 1];
    record[0] = kt_ticks();
    memcpy((char *)record + KT_STAMP_BITS / 8, &(uint16_t){id}, sizeof(uint16_t));
    atomic_store_explicit(head, fast_path.position = end, memory_order_release);
    return true;
}

void kt_site_write(const struct kt_site *site, const uint64_t *values)
{
    unsigned depth = kt_enter();
    if (__builtin_expect(!depth && write_by_fast_path(site, values), true))
        kt_leave(0);
    else
        write_any(site, values, depth);
}
