#include "counters/seats.h"

#include "base/memory.h"
#include "base/text.h"

// How much that is out of date may pile up before it is worth a sweep.
#define SLACK 32

static void seat_destroy(struct seat *seat)
{
    vector_for_each (value, &seat->values) {
        if (value->counter)
            free((char *)value->counter->path);
        free(value->counter);
    }
    vector_deinit(&seat->values);
    free(seat->name);
    free(seat->alias);
    free(seat);
}

static void clear_lookups(struct seats *seats)
{
    string_pool_deinit(&seats->names);
    id_map_deinit(&seats->by_place);
    id_map_deinit(&seats->by_holder);
    *seats = (struct seats){.all = seats->all};
}

void seats_deinit(struct seats *seats)
{
    clear_lookups(seats);
    vector_for_each (seat, &seats->all)
        seat_destroy(*seat);
    vector_deinit(&seats->all);
}

static uint64_t holder_key(unsigned pid, uint64_t identity)
{
    return hash_integer(pid) ^ identity;
}

static void rebuild_lookups(struct seats *seats)
{
    clear_lookups(seats);
    for (uint32_t i = 0; i < seats->all.count; i++) {
        const struct seat *seat = seats->all.items[i];
        uint32_t name = string_pool_id(&seats->names, seat->name);
        *id_map_slot(&seats->by_place, name, seat->index) = i + 1;
        *id_map_slot(&seats->by_holder, name, holder_key(seat->pid, seat->identity)) = i + 1;
    }
}

static void sit(struct arrival *arrival, struct seat *seat, uint64_t round, bool is_same_holder)
{
    bool was_taken = seat->round && seat->round + 1 == round;
    seat->continues = was_taken && is_same_holder;
    seat->taken_over = was_taken && !is_same_holder;
    seat->round = round;
    seat->interval_ns = arrival->time_ns - seat->time_ns;
    seat->time_ns = arrival->time_ns;
    seat->pid = arrival->instance.pid;
    seat->identity = arrival->instance.identity;
    free(seat->alias);
    seat->alias = arrival->instance.alias ? text_copy(arrival->instance.alias) : NULL;
    arrival->seat = seat;
}

static void return_to_seat(struct seats *seats, struct arrival *arrival, uint64_t round)
{
    const struct counter_instance *instance = &arrival->instance;
    uint32_t position = id_map_get(&seats->by_holder, string_pool_id(&seats->names, instance->name),
                                   holder_key(instance->pid, instance->identity));
    struct seat *seat = position ? seats->all.items[position - 1] : NULL;
    if (seat && seat->round != round && seat->pid == instance->pid &&
        seat->identity == instance->identity && !(arrival->leaves_first_index && !seat->index))
        sit(arrival, seat, round, true);
}

// `searched` has, for each name, an index below which every seat is taken.
static void take_free_seat(struct seats *seats, struct arrival *arrival, uint64_t round,
                           struct id_map *searched)
{
    const struct counter_instance *instance = &arrival->instance;
    uint32_t name = string_pool_id(&seats->names, instance->name);
    uint32_t *next = id_map_slot(searched, name, arrival->leaves_first_index);
    for (unsigned index = *next ?: arrival->leaves_first_index;; index++) {
        uint32_t *position = id_map_slot(&seats->by_place, name, index);
        if (!*position) {
            struct seat *added = allocate(1, sizeof(*added));
            *added = (struct seat){.name = text_copy(instance->name), .index = index};
            vector_push(&seats->all, added);
            *position = (uint32_t)seats->all.count;
        }
        struct seat *seat = seats->all.items[*position - 1];
        if (seat->round == round)
            continue;
        sit(arrival, seat, round, false);
        *id_map_slot(&seats->by_holder, name, holder_key(seat->pid, seat->identity)) = *position;
        *next = index + 1;
        return;
    }
}

void seats_assign(struct seats *seats, struct arrival *arrivals, size_t count, uint64_t round)
{
    if (seats->by_holder.count > 2 * seats->all.count + SLACK)
        rebuild_lookups(seats);
    for (size_t i = 0; i < count; i++)
        return_to_seat(seats, &arrivals[i], round);
    CLEANUP(id_map_deinit) struct id_map searched = {0};
    for (size_t i = 0; i < count; i++)
        if (!arrivals[i].seat)
            take_free_seat(seats, &arrivals[i], round, &searched);
}

void seats_forget_empty(struct seats *seats, uint64_t round)
{
    size_t taken = 0;
    vector_for_each (seat, &seats->all)
        taken += (*seat)->round == round;
    if (seats->all.count <= 2 * taken + SLACK)
        return;
    size_t kept = 0;
    vector_for_each (seat, &seats->all) {
        if ((*seat)->round == round)
            seats->all.items[kept++] = *seat;
        else
            seat_destroy(*seat);
    }
    seats->all.count = kept;
    rebuild_lookups(seats);
}
