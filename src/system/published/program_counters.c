#include "system/published/program_counters.h"

#include <kerntide/counter.h>

#include "base/id_map.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/file.h"
#include "system/published/program_catalog.h"

struct reading {
    const struct program_memory *memory;
    struct arena *arena;
    struct program_counters *found;
    VECTOR(struct program_counter) by_entry; // `object` is NULL until the entry has been read.
    struct id_map instanced_entries;
};

// Returns NULL if the entry is not a counter's.
static const struct program_counter *describe(struct reading *reading, uint32_t id)
{
    if (id >= KT_MAX_ENTRIES)
        return NULL;
    struct program_counter *known = vector_slot(&reading->by_entry, id);
    struct catalog_entry entry;
    if (!known->object && catalog_read(reading->memory, id, &entry) &&
        entry.heading.kind == KT_ENTRY_COUNTER && *entry.provider && *entry.name &&
        (entry.heading.level & ~KT_COUNTER_BYTES) <= KT_COUNTER_ELAPSED)
        *known = (struct program_counter){arena_copy_text(reading->arena, entry.provider),
                                          arena_copy_text(reading->arena, entry.name),
                                          arena_copy_text(reading->arena, entry.description),
                                          .type = entry.heading.level};
    return known->object ? known : NULL;
}

// The segments are read, not mapped, so that their holes stay holes.
static void add_threads(const struct program_memory *memory, uint32_t first, uint32_t count,
                        uint64_t (*sums)[2])
{
    AUTO_FREE uint64_t(*words)[2] = allocate(count, sizeof(*words));
    uint32_t segment_count = memory->header->segment_count;
    for (uint32_t i = 0; i < minimum(segment_count, (uint32_t)KT_MAX_SEGMENTS); i++) {
        union kt_segment segment = {.word = memory->header->segments[i]};
        uint64_t offset = (uint64_t)segment.offset * KT_SEGMENT_UNIT + first * sizeof(*words);
        if (segment.kind != KT_SEGMENT_COUNTERS ||
            !file_read_at(memory->fd, offset, words, count * sizeof(*words)))
            continue;
        for (uint32_t j = 0; j < count; j++) {
            sums[j][0] += words[j][0];
            sums[j][1] += words[j][1];
        }
    }
}

static void read_places(struct reading *reading, uint32_t first, uint32_t count)
{
    if (!count)
        return;
    const struct kt_counter_place *places = reading->memory->header->counter_places + first;
    AUTO_FREE uint32_t *turns = allocate(count, sizeof(*turns));
    AUTO_FREE uint64_t(*sums)[2] = allocate(count, sizeof(*sums));
    for (uint32_t i = 0; i < count; i++)
        turns[i] = places[i].turn;
    add_threads(reading->memory, first, count, sums);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = places[i].entry;
        uint64_t value = sums[i][0] + places[i].words[0], base = sums[i][1] + places[i].words[1];
        char name[sizeof(places[i].name) + 1] = "";
        memcpy(name, places[i].name, sizeof(places[i].name));
        atomic_thread_fence(memory_order_acquire);
        bool is_open = turns[i] % KT_PLACE_STATES == KT_PLACE_OPEN && places[i].turn == turns[i];
        const struct program_counter *described = is_open ? describe(reading, id) : NULL;
        if (!described)
            continue;
        struct program_counter counter = *described;
        bool untouched =
            (!value && !base) || (counter.type & ~KT_COUNTER_BYTES) == KT_COUNTER_ELAPSED;
        if (first == KT_FIRST_INSTANCE)
            id_map_number(&reading->instanced_entries, id, 0);
        else if (untouched && id_map_get(&reading->instanced_entries, id, 0))
            continue;
        counter.instance = *name ? arena_copy_text(reading->arena, name) : NULL;
        counter.value = value;
        counter.base = base;
        counter.identity =
            first == KT_FIRST_INSTANCE ? hash_integer((uint64_t)turns[i] << 32 | (first + i)) : 0;
        vector_push(reading->found, counter);
    }
}

void program_counters_read(const struct program_memory *memory, struct arena *arena,
                           struct program_counters *ret)
{
    struct reading reading = {memory, arena, ret};
    uint32_t own = memory->header->claimed_numbers[KT_ENTRY_COUNTER];
    uint32_t instances = memory->header->instance_places;
    read_places(&reading, KT_FIRST_INSTANCE,
                minimum(instances, (uint32_t)(KT_MAX_COUNTER_PLACES - KT_FIRST_INSTANCE)));
    read_places(&reading, 1, minimum(own, KT_SPARE_COUNTER - 1U));
    vector_deinit(&reading.by_entry);
    id_map_deinit(&reading.instanced_entries);
}
