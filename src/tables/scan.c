#include "tables/scan.h"

#include <ctype.h>

#include "base/memory.h"

static void destroy(struct row_cursor *rows)
{
    const struct table_definition *table = ((struct scan *)rows)->table;
    if (table->deinit)
        table->deinit(rows);
    free(rows);
}

struct row_cursor *table_open(const struct table_definition *table,
                              const struct selection *selection, const struct scan_request *request)
{
    struct scan *scan = allocate(1, table->scan_size);
    *scan = (struct scan){{table->columns, table->column_count, table->next, table->cell, destroy},
                          table,
                          selection,
                          selection->model,
                          request ? *request : (struct scan_request){0}};
    if (table->init)
        table->init(&scan->rows);
    return &scan->rows;
}

struct selection scan_bounded_selection(const struct scan *scan)
{
    const struct scan_request *request = &scan->request;
    struct selection bounded = *scan->selection;
    bounded.from_ns = maximum(bounded.from_ns, request->from_ns);
    bounded.to_ns = minimum(bounded.to_ns, request->has_to ? request->to_ns : UINT64_MAX);
    bounded.narrows |= request->from_ns || request->has_to ? NARROWS_TIME : 0;
    return bounded;
}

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

static char *in_lower_case(const char *name)
{
    char *lower = text_copy(name);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return lower;
}

bool name_is_taken(const struct string_pool *taken, const char *name)
{
    AUTO_FREE char *lower = in_lower_case(name);
    return string_pool_find(taken, lower);
}

const char *take_unique_name(struct string_pool *taken, const char *name, struct arena *arena)
{
    const char *unique = name;
    for (unsigned number = 2; name_is_taken(taken, unique); number++)
        unique = arena_format(arena, "%s#%u", name, number);
    AUTO_FREE char *lower = in_lower_case(unique);
    string_pool_id(taken, lower);
    return unique;
}
