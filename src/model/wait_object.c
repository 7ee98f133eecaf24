#include "model/wait_object.h"

#include <xxhash.h>

enum {
    KIND,
    NAME,
    ADDRESS,
    ID
};

void wait_objects_deinit(struct wait_objects *objects)
{
    id_map_deinit(&objects->numbers);
    vector_deinit(&objects->all);
    vector_deinit(&objects->text);
}

static const char *keep_text(struct wait_objects *objects, struct event_value value)
{
    objects->text.count = 0;
    buffer_append(&objects->text, value.data, value.size);
    return string_pool_intern(objects->texts, buffer_text(&objects->text));
}

const struct wait_object *wait_objects_keep(struct wait_objects *objects,
                                            const struct event_value *fields)
{
    if (!fields[KIND].size)
        return NULL;
    uint32_t kind = (uint32_t)XXH3_64bits(fields[KIND].data, fields[KIND].size);
    uint64_t key = XXH3_64bits(fields[NAME].data, fields[NAME].size) ^ fields[ID].number;
    uint32_t number = id_map_number(&objects->numbers, kind, key);
    if (number > objects->all.count) {
        struct wait_object object = {keep_text(objects, fields[KIND]),
                                     fields[NAME].size ? keep_text(objects, fields[NAME]) : NULL,
                                     fields[ADDRESS].number, fields[ID].number};
        object.delays_cpu = text_is_among(object.kind, OBJECT_PROCESS " " OBJECT_CGROUP);
        object.is_kernel_lock = text_starts_with(object.kind, OBJECT_KERNEL_LOCK);
        vector_push(&objects->all, arena_copy(&objects->texts->arena, &object, sizeof(object)));
    }
    return objects->all.items[number - 1];
}
