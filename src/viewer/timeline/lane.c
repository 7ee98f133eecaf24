#include "viewer/timeline/lane.h"

#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/radix_sort.h"

static void put_in_order(struct lane *lane)
{
    const uint64_t *end_ns = lane->columns.end_ns;
    uint32_t ordered = 1;
    while (ordered < lane->count && end_ns[lane->rows[ordered - 1]] <= end_ns[lane->rows[ordered]])
        ordered++;
    if (ordered >= lane->count)
        return;
    AUTO_FREE uint64_t *keys = reallocate(NULL, lane->count, sizeof(*keys));
    for (uint32_t i = 0; i < lane->count; i++)
        keys[i] = end_ns[lane->rows[i]];
    radix_sort(lane->rows, keys, lane->count);
}

// `keys[i]` is the key of `rows[i]`, or of row i if `rows` is NULL.
static void deal(const uint32_t *keys, const uint32_t *rows, size_t count,
                 struct lane_columns columns, struct arena *arena, struct lanes *ret)
{
    size_t first = ret->count, kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (keys[i] != NO_LANE) {
            vector_slot(ret, first + keys[i])->count++;
            kept++;
        }
    }
    uint32_t *room = arena_allocate(arena, kept * sizeof(*room));
    for (size_t key = first; key < ret->count; key++) {
        uint32_t own = ret->items[key].count;
        ret->items[key] = (struct lane){room, 0, columns};
        room += own;
    }
    for (size_t i = 0; i < count; i++) {
        if (keys[i] != NO_LANE) {
            struct lane *lane = &ret->items[first + keys[i]];
            lane->rows[lane->count++] = rows ? rows[i] : (uint32_t)i;
        }
    }
}

void deal_into_lanes(const uint32_t *keys, size_t count, struct lane_columns columns,
                     struct arena *arena, struct lanes *ret)
{
    size_t first = ret->count;
    deal(keys, NULL, count, columns, arena, ret);
    for (size_t key = first; key < ret->count; key++)
        put_in_order(&ret->items[key]);
}

// The span that a lane has last been given, which is its earliest so far.
struct lane_head {
    uint32_t index;
    double start, length;
};

void stack_into_lanes(struct lane spans, size_t limit, struct arena *arena, struct lanes *ret)
{
    AUTO_FREE uint32_t *depths = reallocate(NULL, spans.count + 1, sizeof(*depths));
    AUTO_FREE struct lane_head *heads = allocate(limit, sizeof(*heads));
    size_t head_count = 0;
    for (uint32_t i = spans.count; i-- > 0;) {
        double end = lane_end(&spans, i), start = lane_start(&spans, i);
        size_t depth = 0, shortest = 0;
        for (; depth < head_count && heads[depth].start < end; depth++)
            shortest = heads[depth].length < heads[shortest].length ? depth : shortest;
        // This span ends no later than any head does, so it can replace any of them.
        if (depth == limit && heads[shortest].length < end - start) {
            depths[heads[shortest].index] = (uint32_t)limit;
            depth = shortest;
        }
        depths[i] = (uint32_t)depth;
        if (depth < limit) {
            heads[depth] = (struct lane_head){i, start, end - start};
            head_count = maximum(head_count, depth + 1);
        }
    }
    size_t first = ret->count;
    deal(depths, spans.rows, spans.count, spans.columns, arena, ret);
    if (ret->count > first + limit)
        vector_last(ret)->columns = (struct lane_columns){spans.columns.end_ns};
}

uint32_t lane_after(const struct lane *lane, double time, uint32_t low)
{
    uint32_t high = low;
    for (uint32_t step = 1; high < lane->count && lane_end(lane, high) <= time; step *= 2) {
        low = high + 1;
        high = (uint32_t)minimum((uint64_t)high + step, (uint64_t)lane->count);
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (lane_end(lane, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t lane_near(const struct lane *lane, double time, double slack)
{
    uint32_t next = lane_after(lane, time, 0);
    double ahead = next < lane->count ? lane_start(lane, next) - time : INFINITY;
    double behind = next ? time - lane_end(lane, next - 1) : INFINITY;
    return !(fmin(ahead, behind) <= slack) || !lane->count ? NO_LANE
           : ahead <= behind                               ? next
                                                           : next - 1;
}

struct lane_reader lane_reader_at(struct lane *lane, double time, struct arena *arena)
{
    if (lane->columns.weight && !lane->sums) {
        lane->sums = arena_allocate(arena, (lane->count + 1) * sizeof(*lane->sums));
        for (uint32_t i = 0; i < lane->count; i++)
            lane->sums[i + 1] = lane->sums[i] + lane->columns.weight[lane->rows[i]];
    }
    struct lane_reader reader = {lane};
    lane_reader_advance(&reader, time);
    return reader;
}

double lane_reader_advance(struct lane_reader *reader, double time)
{
    const struct lane *lane = reader->lane;
    uint32_t next = reader->next = lane_after(lane, time, reader->next);
    double before = reader->weight;
    reader->weight = lane->sums ? (double)lane->sums[next] : next;
    if (lane->sums && next < lane->count && lane_start(lane, next) < time) {
        double start = lane_start(lane, next);
        reader->weight += (double)(lane->sums[next + 1] - lane->sums[next]) * (time - start) /
                          (lane_end(lane, next) - start);
    }
    return reader->weight - before;
}
