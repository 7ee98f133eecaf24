// Registers probes, and counts their passes.
#include "sdk/catalog.h"
#include "sdk/probe_thread.h"
#include "sdk/write.h"

// The id of a probe that there was no room for. Its passes go to the spare record.
#define NO_ID 0

__thread kt_word kt_probe_overhead __attribute__((tls_model("initial-exec")));

#define relaxed_load(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define rarely(condition) __builtin_expect(!!(condition), false)

void kt_probe_register(struct kt_probe *probe)
{
    kt_process_ready();
    struct kt_entry heading = {
        .kind = KT_ENTRY_PROBE, .level = (uint8_t)probe->mode, .opcode = KT_PASS_HAS_OVERHEAD};
    struct kt_text parts[] = {kt_whole_text(probe->name), kt_whole_text(probe->description)};
    unsigned id = kt_memory ? kt_catalog_add(&heading, parts, 2) : NO_ID;
    unsigned number = id ? kt_catalog_number(id, KT_ENTRY_PROBE, KT_MAX_PROBES - 1) : 0;
    __atomic_store_n(&probe->id, number ? id : NO_ID, __ATOMIC_RELAXED);
    const void *sessions = number ? (const void *)&kt_memory->sessions[id] : &kt_no_sessions;
    __atomic_store_n(&probe->link, sessions, __ATOMIC_RELAXED);
    __atomic_store_n(&probe->place, number + 1, __ATOMIC_RELEASE);
}

// Each file that includes the header calls this, for all the probes of its program or library.
void kt_probes_register(struct kt_probe *const *first, struct kt_probe *const *end)
{
    SMALL_STATE static _Atomic(struct kt_probe *const *) last_done;
    if (first == end || (last_done == first && relaxed_load(&(*first)->place)))
        return;
    for (struct kt_probe *const *probe = first; probe < end; probe++)
        if (*probe && !relaxed_load(&(*probe)->place))
            kt_probe_register(*probe);
    last_done = first;
}

static inline void add_pass(struct kt_probe_record *record, uint64_t ticks)
{
    kt_add_own(&record->total, ticks);
    kt_add_own(&record->buckets[kt_bucket_of_(ticks)], 1);
}

static void raise_to(kt_word *word, kt_word value)
{
    for (kt_word seen = relaxed_load(word); seen < value;)
        if (__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
}

static uint64_t ns_for(const struct kt_request *request, uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * request->tick_scale >> 32);
}

static unsigned sessions_wanting(const struct kt_probe *probe, uint64_t ticks)
{
    unsigned wanting = 0, sessions = relaxed_load((const uint8_t *)relaxed_load(&probe->link));
    for (; sessions; sessions &= sessions - 1) {
        unsigned slot = (unsigned)__builtin_ctz(sessions);
        const struct kt_request *request = &kt_memory->requests[slot];
        wanting |= (unsigned)(ns_for(request, ticks) >= request->min_pass_ns) << slot;
    }
    return wanting;
}

// `entry` is the counter's reading at the start of the pass.
static void write_pass(const struct kt_probe *probe, uint64_t ticks, uint64_t entry)
{
    const struct kt_calibration *sums = &kt_probe_thread.area->header.calibrations[probe->mode];
    ticks = kt_less_(ticks, kt_cost_of_passes_(kt_cost_(sums->own_ticks, sums->own_count), 1));
    for (unsigned sessions = sessions_wanting(probe, ticks); sessions; sessions &= sessions - 1) {
        unsigned slot = (unsigned)__builtin_ctz(sessions);
        const struct kt_request *request = &kt_memory->requests[slot];
        uint64_t overhead = kt_less_(kt_less_(kt_read_counter_(1, 1), entry), ticks);
        kt_write_numbers(relaxed_load(&probe->id), slot,
                         (uint64_t[]){ticks, ns_for(request, ticks), ns_for(request, overhead)}, 3);
    }
}

// Each thread's overhead counts from a base of its own. A pass that began on another thread, as a
// coroutine's can, then has an impossible mark, and nothing is taken off it.
static uint64_t without_nested(uint64_t ticks, uint64_t mark)
{
    static _Thread_local kt_word base __attribute__((tls_model("initial-exec")));
    uint64_t own_base = (uintptr_t)&base * UINT64_C(0x9e3779b97f4a7c15) >> 2;
    if (!kt_swap_own(&base, own_base))
        kt_add_own(&kt_probe_overhead, own_base);
    uint64_t nested = (kt_probe_mark_() - (mark ?: own_base)) / KT_COST_UNIT;
    // A counter that is not in step on every CPU can go back.
    if ((int64_t)ticks < 0)
        return 0;
    return nested / 4 > ticks ? ticks : kt_less_(ticks, nested);
}

// The slow path. It times itself, so that the enclosing regions are not charged for it.
__attribute__((noinline)) static void count_slowly(struct kt_probe *probe, uint64_t raw_ticks,
                                                   uint64_t mark)
{
    // Estimates the cost of the readings themselves by timing one more.
    uint64_t start = kt_read_counter_(1, 1);
    start -= kt_read_counter_(1, 1) - start;
    uint64_t ticks = without_nested(raw_ticks, mark), overhead = kt_probe_mark_();
    unsigned mode = probe->mode;
    if (!__atomic_load_n(&probe->place, __ATOMIC_ACQUIRE))
        kt_probe_register(probe);
    if (!kt_probe_thread_prepare(mode)) {
        if (kt_memory)
            kt_memory->uncounted_passes++;
        return;
    }
    struct kt_probe_area *area = kt_probe_thread.area;
    uint64_t place = relaxed_load(&probe->place);
    struct kt_probe_record *record = &area->records[place];
    raise_to(&record->inverted_minimum, ~ticks);
    raise_to(&record->maximum, ticks);
    uint64_t previous = kt_swap_own(&area->hot_fields[place].latest, ticks + 1);
    if (previous)
        add_pass(record, previous - 1);
    __atomic_store_n(&area->hot_fields[place].low, ~relaxed_load(&record->inverted_minimum),
                     __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    __atomic_store_n(&area->hot_fields[place].high, relaxed_load(&record->maximum) + 1,
                     __ATOMIC_RELAXED);
    area->header.used[place] = true;
    if (sessions_wanting(probe, ticks))
        write_pass(probe, ticks,
                   start - raw_ticks - kt_probe_thread.pair_costs[mode] / KT_COST_UNIT);

    // This replaces what the trials of a calibration added.
    uint64_t spent = kt_less_(kt_read_counter_(1, 0), start) * KT_COST_UNIT;
    uint64_t change = overhead + spent + kt_probe_thread.pair_costs[mode] - kt_probe_mark_();
    kt_add_own(&kt_probe_overhead, change);
}

static inline void count_usually(const struct kt_probe *probe, uint64_t place, uint64_t ticks)
{
    kt_add_own(&kt_probe_overhead, kt_probe_thread.pair_costs[probe->mode]);
    struct kt_probe_area *area = kt_probe_thread.area;
    add_pass(&area->records[place], kt_swap_own(&area->hot_fields[place].latest, ticks + 1) - 1);
}

// A session that wants only slow passes adds little cost to the fast ones.
__attribute__((noinline)) static void count_watched(struct kt_probe *probe, uint64_t raw_ticks,
                                                    uint64_t mark, uint64_t ticks)
{
    if (sessions_wanting(probe, ticks))
        count_slowly(probe, raw_ticks, mark);
    else
        count_usually(probe, relaxed_load(&probe->place), ticks);
}

// A probe's range is empty while it is new to the thread, or not registered.
void kt_probe_count(struct kt_probe *probe, kt_word ticks, kt_word mark)
{
    const struct kt_probe_thread *thread = &kt_probe_thread;
    uint64_t overhead = kt_probe_mark_(), place = __atomic_load_n(&probe->place, __ATOMIC_ACQUIRE);
    uint32_t epoch = atomic_load_explicit(&kt_fork_state.epoch, memory_order_relaxed);
    uint64_t own_ticks = ticks - (overhead - mark) / KT_COST_UNIT;
    if (rarely(overhead >= thread->next_calibration) || rarely(thread->epoch != epoch) ||
        rarely(own_ticks >= relaxed_load(&thread->area->hot_fields[place].high)) ||
        rarely(own_ticks < relaxed_load(&thread->area->hot_fields[place].low)))
        count_slowly(probe, ticks, mark);
    else if (rarely(relaxed_load((const uint8_t *)relaxed_load(&probe->link))))
        count_watched(probe, ticks, mark, own_ticks);
    else
        count_usually(probe, place, own_ticks);
}
