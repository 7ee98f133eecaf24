#include "analysis/waits/groups.h"

#include "base/numbers.h"
#include "model/deep_stacks.h"

void wait_groups_deinit(struct wait_groups *waits)
{
    vector_deinit(&waits->groups);
    string_pool_deinit(&waits->texts);
    id_map_deinit(&waits->place_numbers);
    id_map_deinit(&waits->group_numbers);
    id_map_deinit(&waits->pairs);
    vector_deinit(&waits->places);
}

// Extends a key by one more part.
static uint32_t pair(struct wait_groups *waits, uint32_t key, const void *text)
{
    return id_map_number(&waits->pairs, key, (uintptr_t)text);
}

const struct known_place *wait_groups_place(struct wait_groups *waits, const struct model *model,
                                            const struct span *span)
{
    uint32_t sleep = pair(waits, pair(waits, 0, span->state), span->kernel_function);
    uint32_t number =
        id_map_number(&waits->place_numbers, sleep, (uint64_t)span->ending << 32 | span->stack);
    if (number > waits->places.count) {
        struct wait_place place = wait_place_of(model, span, &waits->texts);
        bool shortened = model_must_shorten(model, span->stack, &waits->deep_frames);
        place.stack = wait_stack_of(model, span, shortened, &waits->texts);
        waits->any_shortened |= shortened;
        vector_push(&waits->places,
                    {place, pair(waits, pair(waits, 0, place.stack), place.reason)});
    }
    return &waits->places.items[number - 1];
}

// Stacks and wakers are told apart by their names, so a pool of threads that wake is one row.
uint32_t wait_groups_add(struct wait_groups *waits, const struct model *model,
                         const struct span *span)
{
    const struct known_place *known = wait_groups_place(waits, model, span);
    const struct wait_place *place = &known->place;
    uint32_t key = pair(waits, known->key, span->waker);
    uint32_t number = id_map_number(&waits->group_numbers, key, span->thread);
    if (number > waits->groups.count)
        vector_push(&waits->groups, {span->thread, span->waker_tid, span->waker, span->waker_kind,
                                     *place, .number = number});
    struct wait_group *group = &waits->groups.items[number - 1];
    if (group->waker_tid != span->waker_tid)
        group->waker_tid = 0;
    group->count++;
    group->total_ns += span->end_ns - span->start_ns;
    group->max_ns = maximum(group->max_ns, span->end_ns - span->start_ns);
    waits->any_stack |= span->stack != 0;
    waits->any_reason |= place->reason != NULL;
    return number;
}
