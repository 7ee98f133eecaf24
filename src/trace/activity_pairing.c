#include "trace/activity_pairing.h"

// Starts that share an id and are never stopped must not make every stop slow.
#define MAX_NAMESAKES_SEARCHED 256
#define MIN_BUCKETS 256

void activity_pairing_deinit(struct activity_pairing *pairing)
{
    vector_deinit(&pairing->kinds);
    vector_deinit(&pairing->kind_of_type);
    id_map_deinit(&pairing->kind_numbers);
    string_pool_deinit(&pairing->names);
    vector_deinit(&pairing->buckets);
    vector_deinit(&pairing->slots);
}

uint32_t activity_kind_of(struct activity_pairing *pairing, const struct stream_event *event)
{
    unsigned *kind = vector_slot(&pairing->kind_of_type, event->type_id);
    if (!*kind) {
        const struct event_type *type = event->type;
        uint32_t provider = string_pool_id(&pairing->names, type->provider);
        *kind = id_map_number(&pairing->kind_numbers, provider,
                              string_pool_id(&pairing->names, type->name));
        *vector_slot(&pairing->kinds, *kind - 1) =
            (struct activity_kind){type->provider, type->name};
    }
    return *kind - 1;
}

static unsigned *bucket_of(const struct activity_pairing *pairing, const struct activity_end *end)
{
    uint64_t hash = id_map_hash(end->process ^ end->kind << 20, end->id);
    return &pairing->buckets.items[hash & (pairing->buckets.count - 1)];
}

// Each bucket splits in two, and keeps its order.
static void grow(struct activity_pairing *pairing)
{
    size_t old_count = pairing->buckets.count;
    vector_slot(&pairing->buckets, maximum(2 * old_count, (size_t)MIN_BUCKETS) - 1);
    for (size_t i = 0; i < old_count; i++) {
        unsigned *bucket = &pairing->buckets.items[i], *tails[] = {bucket, bucket + old_count};
        for (uint32_t slot = *bucket; slot; slot = pairing->slots.items[slot - 1].next) {
            struct open_activity *open = &pairing->slots.items[slot - 1];
            unsigned **tail = &tails[bucket_of(pairing, &open->start) != bucket];
            **tail = slot;
            *tail = &open->next;
        }
        *tails[0] = *tails[1] = 0;
    }
}

struct activity_end *activity_start(struct activity_pairing *pairing,
                                    const struct activity_end *start)
{
    if (pairing->open_count++ == pairing->buckets.count)
        grow(pairing);
    uint32_t slot = pairing->first_free ?: (uint32_t)pairing->slots.count + 1;
    struct open_activity *open = vector_slot(&pairing->slots, slot - 1);
    unsigned *bucket = bucket_of(pairing, start);
    pairing->first_free = open->next;
    *open = (struct open_activity){*start, *bucket, true};
    open->start.slot = slot - 1;
    *bucket = slot;
    return &open->start;
}

bool activity_stop(struct activity_pairing *pairing, const struct activity_end *stop,
                   struct activity_end *ret_start)
{
    if (!pairing->open_count)
        return false;
    unsigned *best = NULL, namesakes = 0;
    for (unsigned *link = bucket_of(pairing, stop); *link && namesakes < MAX_NAMESAKES_SEARCHED;
         link = &pairing->slots.items[*link - 1].next) {
        const struct activity_end *start = &pairing->slots.items[*link - 1].start;
        if (start->id != stop->id || start->kind != stop->kind || start->process != stop->process)
            continue;
        namesakes++;
        if (!best || start->tid == stop->tid)
            best = link;
        if (start->tid == stop->tid)
            break;
    }
    if (!best)
        return false;
    uint32_t slot = *best;
    struct open_activity *open = &pairing->slots.items[slot - 1];
    *ret_start = open->start;
    *best = open->next;
    open->is_open = false;
    open->next = pairing->first_free;
    pairing->first_free = slot;
    pairing->open_count--;
    return true;
}
