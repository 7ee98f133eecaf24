#include "pmu/fit/rules.h"

#include "base/numbers.h"
#include "base/text.h"

// General counters have the low half of a set, and fixed ones the high half.
typedef unsigned __int128 counter_set;
#define FIRST_FIXED 64
#define MAX_COUNTERS 128

#define EVENT_SELECT_MASK 0xff

// Some of Intel's events take a parameter, config1, from a register that the whole core shares.
// Events with equal parameters can use the same one.
static const struct shared_register {
    const char *name;
    unsigned copies;
    uint8_t events[4];
} shared_registers[] = {
    {"off-core response", 2, {0xb7, 0xbb, 0x2a, 0x2b}},
    {"load latency", 1, {0xcd, 0xd0}},
    {"front end", 1, {0xc6, 0xad, 0xc2}},
};

static bool uses_register(const struct pmu_encoding *encoding, const struct shared_register *shared)
{
    uint8_t event = encoding->config & EVENT_SELECT_MASK;
    return encoding->config1 && event && text_starts_with(encoding->pmu, "cpu") &&
           memchr(shared->events, event, sizeof(shared->events));
}

static size_t count_settings(const struct candidate_events *candidates,
                             const struct shared_register *shared)
{
    size_t count = 0;
    vector_for_each (candidate, candidates) {
        bool is_new = uses_register(candidate->encoding, shared);
        for (const struct candidate_event *other = candidates->items; is_new && other < candidate;
             other++)
            is_new = !uses_register(other->encoding, shared) ||
                     other->encoding->config1 != candidate->encoding->config1;
        count += is_new;
    }
    return count;
}

static const struct shared_register *overused_register(const struct candidate_events *candidates)
{
    for (size_t i = 0; i < ARRAY_COUNT(shared_registers); i++)
        if (count_settings(candidates, &shared_registers[i]) > shared_registers[i].copies)
            return &shared_registers[i];
    return NULL;
}

// Guesses the fixed counter of an event that has none listed. Only Intel has events that are taken
// alone, and Linux puts these events on its fixed counters.
static uint64_t usual_fixed_counter(const struct pmu_encoding *encoding)
{
    static const uint64_t generic[] = {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
                                       PERF_COUNT_HW_REF_CPU_CYCLES};
    static const uint64_t raw[] = {0x00c0, 0x003c, 0x0300, 0x0400};
    bool is_generic = encoding->type == PERF_TYPE_HARDWARE;
    if (encoding->type == PERF_TYPE_HW_CACHE)
        return 0;
    // The high half of a generic event chooses the kind of core.
    for (size_t i = 0; i < (is_generic ? ARRAY_COUNT(generic) : ARRAY_COUNT(raw)); i++)
        if (is_generic ? (uint32_t)encoding->config == generic[i] : encoding->config == raw[i])
            return UINT64_C(1) << i;
    return 0;
}

// Returns an event other than `candidate` that must be taken alone, or NULL.
static const struct candidate_event *find_taken_alone(const struct candidate_events *candidates,
                                                      const struct candidate_event *candidate)
{
    vector_for_each (other, candidates)
        if (other != candidate && other->encoding->taken_alone)
            return other;
    return NULL;
}

static counter_set counters_of(const struct pmu_encoding *encoding, bool fixed_only)
{
    bool is_known = encoding->general_counters || encoding->fixed_counters;
    if (fixed_only)
        return (counter_set)(encoding->fixed_counters ?: usual_fixed_counter(encoding))
               << FIRST_FIXED;
    return is_known
               ? (counter_set)encoding->fixed_counters << FIRST_FIXED | encoding->general_counters
               : ~(counter_set)0;
}

// A bipartite matching, by augmenting paths.
struct assignment {
    counter_set allowed[MAX_COUNTERS]; // For each candidate.
    uint8_t owner[MAX_COUNTERS];       // For each counter: a candidate's index plus 1, or 0.
    counter_set visited;
};

// NOLINTNEXTLINE(misc-no-recursion): each level takes up a counter.
static bool assign_counter(struct assignment *assignment, size_t index)
{
    for (counter_set left; (left = assignment->allowed[index] & ~assignment->visited);) {
        int counter = (uint64_t)left ? __builtin_ctzll((uint64_t)left)
                                     : FIRST_FIXED + __builtin_ctzll(left >> FIRST_FIXED);
        assignment->visited |= (counter_set)1 << counter;
        if (!assignment->owner[counter] ||
            assign_counter(assignment, assignment->owner[counter] - 1U)) {
            assignment->owner[counter] = (uint8_t)(index + 1);
            return true;
        }
    }
    return false;
}

static bool can_assign_all(const struct candidate_events *candidates, bool honours_taken_alone)
{
    if (candidates->count > MAX_COUNTERS)
        return false;
    struct assignment assignment = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate_event *candidate = &candidates->items[i];
        assignment.allowed[i] = counters_of(
            candidate->encoding, honours_taken_alone && find_taken_alone(candidates, candidate));
        assignment.visited = 0;
        if (!assign_counter(&assignment, i))
            return false;
    }
    return true;
}

bool rules_allow(const struct candidate_events *candidates)
{
    return !overused_register(candidates) && can_assign_all(candidates, true);
}

static void describe_counters(const char *kind, uint64_t counters, struct buffer *out)
{
    buffer_printf(out, "%s counter%s ", kind, plural((uint64_t)__builtin_popcountll(counters)));
    for (uint64_t left = counters; left; left &= left - 1)
        buffer_printf(out, "%s%d", left == counters ? "" : ",", __builtin_ctzll(left));
}

void rules_explain(const struct candidate_events *conflict, struct buffer *out)
{
    const struct shared_register *shared = overused_register(conflict);
    if (shared) {
        buffer_printf(out, "each needs its own setting of the %s register, and a core has %u",
                      shared->name, shared->copies);
        return;
    }
    if (can_assign_all(conflict, false)) {
        buffer_printf(out, "%s must have the general counters to itself",
                      find_taken_alone(conflict, NULL)->event->name);
        return;
    }
    uint64_t general = 0, fixed = 0;
    vector_for_each (candidate, conflict) {
        general |= candidate->encoding->general_counters;
        fixed |= candidate->encoding->fixed_counters;
    }
    if (conflict->count > MAX_COUNTERS) {
        buffer_append_text(out, "no core has so many counters");
        return;
    }
    buffer_printf(out, "the %zu of them can use only ", conflict->count);
    if (general)
        describe_counters("general", general, out);
    buffer_append_text(out, general && fixed ? " and " : "");
    if (fixed)
        describe_counters("fixed", fixed, out);
}
