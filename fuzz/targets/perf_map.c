// A perf map, whose second half is written first and is then overwritten by the whole.
#include "binary/perf_map.h"
#include "harness.h"
#include "os/file.h"

static void check_range(void *map, struct range *range)
{
    const struct symbol *symbol = perf_map_find(map, range->start);
    REQUIRE(symbol == range->object && *symbol->name && !strchr(symbol->name, '\n'));
    REQUIRE(range->start >= symbol->address && range->end <= symbol->address + symbol->size);
}

void fuzz(struct bytes input)
{
    size_t half = input.size / 2;
    AUTO_CLOSE int fd = file_from_memory("map", (struct bytes){input.data + half, half});
    CLEANUP(perf_map_deinit) struct perf_map map = {0};
    perf_map_follow(&map, fd);
    REQUIRE(pwrite(fd, input.data, input.size, 0) == (ssize_t)input.size);
    perf_map_follow(&map, fd);
    perf_map_finish(&map);
    perf_map_compact(&map);
    range_tree_for_each(&map.ranges, check_range, &map);
}
