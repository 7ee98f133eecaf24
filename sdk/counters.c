#include "sdk/counters.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#include <kerntide/counter.h>

#include "sdk/catalog.h"
#include "sdk/segments.h"

#define INSTANCE_PLACES (KT_MAX_COUNTER_PLACES - KT_FIRST_INSTANCE)

static const uint32_t no_epoch;

__thread struct kt_counter_thread kt_counter_thread
    __attribute__((tls_model("initial-exec"))) = {.epoch_now = &no_epoch, .epoch = 1};

int64_t kt_counter_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static uint64_t sum_of_threads(unsigned number, unsigned word)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < kt_segments_count(); i++) {
        const struct kt_counter_segment *segment = kt_segment_at(i)->address;
        if (segment && kt_segment_at(i)->kind == KT_SEGMENT_COUNTERS)
            sum += atomic_load_explicit(&segment->words[number][word], memory_order_relaxed);
    }
    return sum;
}

static void set_word(unsigned number, unsigned word, int64_t value)
{
    atomic_store_explicit(&kt_memory->counter_places[number].words[word],
                          (uint64_t)value - sum_of_threads(number, word), memory_order_relaxed);
}

// The caller has claimed the place, which is KT_PLACE_OPENING.
static void open_place(unsigned number, unsigned entry, uint32_t type, const char *name)
{
    struct kt_counter_place *place = &kt_memory->counter_places[number];
    size_t length = strnlen(name, sizeof(place->name) - 1);
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    *(char *)mempcpy(place->name, name, length) = '\0';
    place->entry = entry;
    // No thread can have added to a counter's own place yet, unless it is racing us to it.
    if (number >= KT_FIRST_INSTANCE) {
        set_word(number, 0, 0);
        set_word(number, 1, 0);
    }
    if ((type & ~KT_COUNTER_BYTES) == KT_COUNTER_ELAPSED)
        set_word(number, 0, kt_counter_now());
    place->turn++;
}

static bool claim_place(unsigned number)
{
    _Atomic uint32_t *turn = &kt_memory->counter_places[number].turn;
    uint32_t seen = *turn;
    return seen % KT_PLACE_STATES == KT_PLACE_FREE &&
           atomic_compare_exchange_strong(turn, &seen, seen + 1);
}

void kt_counter_register(struct kt_counter *counter)
{
    kt_process_ready();
    if (__atomic_load_n(&counter->number, __ATOMIC_RELAXED))
        return;
    struct kt_entry heading = {.kind = KT_ENTRY_COUNTER, .level = (uint8_t)counter->type};
    struct kt_text parts[] = {kt_whole_text(counter->object), kt_whole_text(counter->name),
                              kt_whole_text("")};
    unsigned id = kt_memory ? kt_catalog_add(&heading, parts, 3) : 0;
    unsigned number = id ? kt_catalog_number(id, KT_ENTRY_COUNTER, KT_SPARE_COUNTER) : 0;
    if (number && claim_place(number))
        open_place(number, id, counter->type, "");
    // The number goes with the entry that has no description, so that declarations need not agree.
    parts[2] = kt_whole_text(counter->description);
    unsigned described = number && *counter->description ? kt_catalog_add(&heading, parts, 3) : 0;
    if (described)
        kt_memory->counter_places[number].entry = described;
    if (kt_memory && !number)
        kt_memory->refused_counters++;
    __atomic_store_n(&counter->number, number ?: KT_SPARE_COUNTER, __ATOMIC_RELAXED);
}

// Returns 0 if the process has no memory header at all.
static unsigned number_of(struct kt_counter *counter)
{
    kt_counter_register(counter);
    return kt_memory ? __atomic_load_n(&counter->number, __ATOMIC_RELAXED) : 0;
}

static bool any_will_do(const struct kt_segment_use *use, const void *context)
{
    return true;
}

// A thread that cannot get a shared segment adds to the places instead, and does not try again.
static void take_segment(void)
{
    static _Thread_local uint32_t tried_epoch __attribute__((tls_model("initial-exec")));
    uint32_t epoch = kt_fork_state.epoch;
    if (tried_epoch == epoch)
        return;
    int saved_errno = errno;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    struct kt_segment_use *use =
        tried_epoch == epoch
            ? NULL
            : kt_segment_take(KT_SEGMENT_COUNTERS, sizeof(struct kt_counter_segment), any_will_do,
                              NULL);
    tried_epoch = epoch;
    if (use)
        kt_counter_thread =
            (struct kt_counter_thread){use->address, (const uint32_t *)&kt_fork_state.epoch, epoch};
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
}

void kt_counter_add_slowly(struct kt_counter *counter, unsigned word, int64_t amount)
{
    unsigned number = number_of(counter);
    if (!number)
        return;
    kt_memory->counter_places[number].words[word] += (uint64_t)amount;
    take_segment();
}

void kt_counter_set(struct kt_counter *counter, int64_t value)
{
    unsigned number = number_of(counter);
    if (number)
        set_word(number, 0, value);
}

void kt_counter_set_base(struct kt_counter *counter, int64_t base)
{
    unsigned number = number_of(counter);
    if (number)
        set_word(number, 1, base);
}

void kt_counter_restart(struct kt_counter *counter)
{
    kt_counter_set(counter, kt_counter_now());
}

// Claims the lowest free place, so that readers have few to scan. Returns 0 if there is none.
static unsigned claim_instance_place(void)
{
    for (uint32_t i = 0; i < INSTANCE_PLACES; i++) {
        if (!claim_place(KT_FIRST_INSTANCE + i))
            continue;
        for (uint32_t seen = kt_memory->instance_places; seen <= i;)
            atomic_compare_exchange_weak(&kt_memory->instance_places, &seen, i + 1);
        return KT_FIRST_INSTANCE + i;
    }
    kt_memory->refused_counters++;
    return 0;
}

struct kt_counter kt_counter_open(struct kt_counter *counter, const char *name)
{
    unsigned own = number_of(counter);
    unsigned entry = own && own != KT_SPARE_COUNTER ? kt_memory->counter_places[own].entry : 0;
    unsigned number = entry ? claim_instance_place() : 0;
    if (number)
        open_place(number, entry, counter->type, name ?: "");
    return (struct kt_counter){number ?: KT_SPARE_COUNTER, counter->type, counter->object,
                               counter->name, counter->description};
}

void kt_counter_close(struct kt_counter *instance)
{
    unsigned number = number_of(instance);
    if (number < KT_FIRST_INSTANCE)
        return;
    instance->number = KT_SPARE_COUNTER;
    kt_memory->counter_places[number].turn += KT_PLACE_STATES - KT_PLACE_OPEN;
}

static void copy_place(struct kt_memory *child, const struct kt_memory *parent, unsigned number)
{
    const struct kt_counter_place *from = &parent->counter_places[number];
    struct kt_counter_place *to = &child->counter_places[number];
    const struct kt_entry *entry =
        from->turn % KT_PLACE_STATES == KT_PLACE_OPEN ? kt_catalog_entry(from->entry) : NULL;
    if (!entry)
        return;
    memcpy(to->name, from->name, sizeof(to->name));
    to->entry = from->entry;
    to->turn = KT_PLACE_OPEN;
    unsigned type = entry->level & ~KT_COUNTER_BYTES;
    bool is_level =
        type == KT_COUNTER_RAW || type == KT_COUNTER_FRACTION || type == KT_COUNTER_ELAPSED;
    for (unsigned word = 0; is_level && word < 2; word++)
        to->words[word] = from->words[word] + sum_of_threads(number, word);
}

void kt_counters_copy(struct kt_memory *child, const struct kt_memory *parent)
{
    uint32_t own = child->claimed_numbers[KT_ENTRY_COUNTER];
    uint32_t instances = parent->instance_places;
    child->instance_places = instances;
    child->refused_counters = parent->refused_counters;
    for (uint32_t number = 1; number <= own && number < KT_SPARE_COUNTER; number++)
        copy_place(child, parent, number);
    for (uint32_t i = 0; i < instances && i < INSTANCE_PLACES; i++)
        copy_place(child, parent, KT_FIRST_INSTANCE + i);
}
