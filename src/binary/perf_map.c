#include "binary/perf_map.h"

#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#define MAX_LINE_LENGTH (64 * KIB)
#define TAIL_SIZE ((size_t)512)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool perf_map_is_named(const char *path)
{
    const char *name = path_base_name(path);
    return text_starts_with(name, "perf-") && isdigit((unsigned char)name[strlen("perf-")]) &&
           text_ends_with(name, ".map");
}

void perf_map_deinit(struct perf_map *map)
{
    range_tree_deinit(&map->ranges);
    arena_deinit(&map->symbols);
    vector_deinit(&map->partial_line);
    vector_deinit(&map->tail);
}

static bool read_field(char **text, uint64_t *ret)
{
    char *start = *text + strspn(*text, " \t");
    *ret = strtoull(start, text, 16);
    return isxdigit((unsigned char)*start) && isblank((unsigned char)**text);
}

static struct symbol *keep_symbol(struct perf_map *map, struct symbol symbol)
{
    map->symbol_count++;
    symbol.name = arena_copy_text(&map->symbols, symbol.name);
    return arena_copy(&map->symbols, &symbol, sizeof(symbol));
}

static void add_line(struct perf_map *map, char *line)
{
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    uint64_t start, size;
    if (!read_field(&line, &start) || !read_field(&line, &size) || size > UINT32_MAX)
        return;
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    if (!length)
        return;
    // A JVM writes its whole map again each time.
    const struct range *known = range_tree_find(&map->ranges, start);
    if (known && known->start == start && known->end == start + size &&
        text_equal(((const struct symbol *)known->object)->name, line))
        return;
    struct symbol *symbol = keep_symbol(map, (struct symbol){start, line, (uint32_t)size});
    range_tree_insert(&map->ranges, (struct range){start, start + size, 0, symbol});
}

static void move_symbol(void *map, struct range *range)
{
    range->object = keep_symbol(map, *(const struct symbol *)range->object);
}

void perf_map_compact(struct perf_map *map)
{
    if (map->symbol_count <= map->ranges.count)
        return;
    struct arena old = map->symbols;
    map->symbols = (struct arena){0};
    map->symbol_count = 0;
    range_tree_for_each(&map->ranges, move_symbol, map);
    arena_deinit(&old);
}

void perf_map_finish(struct perf_map *map)
{
    if (!map->discarding_line)
        add_line(map, buffer_text(&map->partial_line));
    map->partial_line.count = 0;
    map->discarding_line = false;
}

void perf_map_feed(struct perf_map *map, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] == '\n')
            perf_map_finish(map);
        else if (map->partial_line.count < MAX_LINE_LENGTH)
            vector_push(&map->partial_line, bytes.data[i]);
        else
            map->discarding_line = true;
    }
}

void perf_map_follow(struct perf_map *map, int fd)
{
    uint8_t data[16 * KIB];
    // A JVM cuts the file and writes it again, and it may be longer than before by the next call.
    size_t size = file_read_part(fd, map->offset - map->tail.count, data, map->tail.count);
    if (map->offset && !bytes_equal((struct bytes){data, size}, buffer_bytes(&map->tail))) {
        map->offset = map->tail.count = map->partial_line.count = 0;
        map->discarding_line = false;
    }
    while ((size = file_read_part(fd, map->offset, data, sizeof(data)))) {
        // Stops at a block of zeros: a sparse hole of any size costs its maker nothing, and no line
        // has a NUL.
        if (size == sizeof(data) && !data[0] && !memcmp(data, data + 1, size - 1))
            return;
        perf_map_feed(map, (struct bytes){data, size});
        map->offset += size;
        map->tail.count = 0;
        buffer_append(&map->tail, data + size - minimum(size, TAIL_SIZE), minimum(size, TAIL_SIZE));
    }
}

const struct symbol *perf_map_find(const struct perf_map *map, process_address address)
{
    const struct range *range = range_tree_find(&map->ranges, address);
    return range ? range->object : NULL;
}
