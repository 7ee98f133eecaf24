#include "counters/slots.h"

#include "base/memory.h"
#include "base/text.h"

// How many stale entries may pile up before a sweep.
#define SLACK 32

static void slot_destroy(struct instance_slot *slot)
{
    vector_for_each (value, &slot->values) {
        if (value->counter)
            free((char *)value->counter->path);
        free(value->counter);
    }
    vector_deinit(&slot->values);
    free(slot->name);
    free(slot->alias);
    free(slot);
}

static void clear_lookups(struct instance_slots *slots)
{
    string_pool_deinit(&slots->names);
    id_map_deinit(&slots->by_place);
    id_map_deinit(&slots->by_holder);
    *slots = (struct instance_slots){.all = slots->all};
}

void slots_deinit(struct instance_slots *slots)
{
    clear_lookups(slots);
    vector_for_each (slot, &slots->all)
        slot_destroy(*slot);
    vector_deinit(&slots->all);
}

static uint64_t holder_key(unsigned pid, uint64_t identity)
{
    return hash_integer(pid) ^ identity;
}

static void rebuild_lookups(struct instance_slots *slots)
{
    clear_lookups(slots);
    for (uint32_t i = 0; i < slots->all.count; i++) {
        const struct instance_slot *slot = slots->all.items[i];
        uint32_t name = string_pool_id(&slots->names, slot->name);
        *id_map_slot(&slots->by_place, name, slot->index) = i + 1;
        *id_map_slot(&slots->by_holder, name, holder_key(slot->pid, slot->identity)) = i + 1;
    }
}

static void give_slot(struct observed_instance *observed_instance, struct instance_slot *slot,
                      uint64_t round, bool is_same_holder)
{
    bool was_taken = slot->round && slot->round + 1 == round;
    slot->continues = was_taken && is_same_holder;
    slot->taken_over = was_taken && !is_same_holder;
    slot->round = round;
    slot->interval_ns = observed_instance->time_ns - slot->time_ns;
    slot->time_ns = observed_instance->time_ns;
    slot->pid = observed_instance->instance.pid;
    slot->identity = observed_instance->instance.identity;
    free(slot->alias);
    slot->alias =
        observed_instance->instance.alias ? text_copy(observed_instance->instance.alias) : NULL;
    observed_instance->slot = slot;
}

static void return_to_slot(struct instance_slots *slots,
                           struct observed_instance *observed_instance, uint64_t round)
{
    const struct counter_instance *instance = &observed_instance->instance;
    uint32_t position = id_map_get(&slots->by_holder, string_pool_id(&slots->names, instance->name),
                                   holder_key(instance->pid, instance->identity));
    struct instance_slot *slot = position ? slots->all.items[position - 1] : NULL;
    if (slot && slot->round != round && slot->pid == instance->pid &&
        slot->identity == instance->identity &&
        !(observed_instance->leaves_first_index && !slot->index))
        give_slot(observed_instance, slot, round, true);
}

// `searched` has, for each name, an index below which every slot is taken.
static void take_free_slot(struct instance_slots *slots,
                           struct observed_instance *observed_instance, uint64_t round,
                           struct id_map *searched)
{
    const struct counter_instance *instance = &observed_instance->instance;
    uint32_t name = string_pool_id(&slots->names, instance->name);
    uint32_t *next = id_map_slot(searched, name, observed_instance->leaves_first_index);
    for (unsigned index = *next ?: observed_instance->leaves_first_index;; index++) {
        uint32_t *position = id_map_slot(&slots->by_place, name, index);
        if (!*position) {
            struct instance_slot *added = allocate(1, sizeof(*added));
            *added = (struct instance_slot){.name = text_copy(instance->name), .index = index};
            vector_push(&slots->all, added);
            *position = (uint32_t)slots->all.count;
        }
        struct instance_slot *slot = slots->all.items[*position - 1];
        if (slot->round == round)
            continue;
        give_slot(observed_instance, slot, round, false);
        *id_map_slot(&slots->by_holder, name, holder_key(slot->pid, slot->identity)) = *position;
        *next = index + 1;
        return;
    }
}

void slots_assign(struct instance_slots *slots, struct observed_instance *observed_instances,
                  size_t count, uint64_t round)
{
    if (slots->by_holder.count > 2 * slots->all.count + SLACK)
        rebuild_lookups(slots);
    for (size_t i = 0; i < count; i++)
        return_to_slot(slots, &observed_instances[i], round);
    CLEANUP(id_map_deinit) struct id_map searched = {0};
    for (size_t i = 0; i < count; i++)
        if (!observed_instances[i].slot)
            take_free_slot(slots, &observed_instances[i], round, &searched);
}

void slots_forget_empty(struct instance_slots *slots, uint64_t round)
{
    size_t taken = 0;
    vector_for_each (slot, &slots->all)
        taken += (*slot)->round == round;
    if (slots->all.count <= 2 * taken + SLACK)
        return;
    size_t kept = 0;
    vector_for_each (slot, &slots->all) {
        if ((*slot)->round == round)
            slots->all.items[kept++] = *slot;
        else
            slot_destroy(*slot);
    }
    slots->all.count = kept;
    rebuild_lookups(slots);
}
