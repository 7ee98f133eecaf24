#include "tables/names.h"

#include <ctype.h>

#include "base/text.h"

const char *thread_pool_name(const char *thread, struct buffer *room)
{
    room->count = 0;
    for (const char *next = thread; *next; next++)
        if (!isdigit((unsigned char)*next))
            vector_push(room, (uint8_t)*next);
        else if (!isdigit((unsigned char)next[1]))
            vector_push(room, '*');
    return buffer_text(room);
}

bool name_is_taken(const struct string_pool *taken, const char *name)
{
    AUTO_FREE char *lower = text_to_lower_case(text_copy(name));
    return string_pool_find(taken, lower);
}

const char *take_unique_name(struct string_pool *taken, const char *name, struct arena *arena)
{
    const char *unique = name;
    for (unsigned number = 2; name_is_taken(taken, unique); number++)
        unique = arena_format(arena, "%s#%u", name, number);
    AUTO_FREE char *lower = text_to_lower_case(text_copy(unique));
    string_pool_id(taken, lower);
    return unique;
}
