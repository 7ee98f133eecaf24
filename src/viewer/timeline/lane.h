// A lane is a list of rows in time order. Each pixel takes one binary search, so a frame costs
// about the same whether the lane has a hundred rows or ten million.
//
// Times are reals here, as a pixel may be a fraction of a nanosecond.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

// Columns by row. Without `length_ns` the rows are instants, and without `weight` each weighs 1.
struct lane_columns {
    const uint64_t *end_ns, *length_ns, *weight;
};

// A zeroed lane is empty.
struct lane {
    uint32_t *rows; // In order of their ends.
    uint32_t count;
    struct lane_columns columns;
    uint64_t *sums; // Prefix sums of the weights, computed on first use.
};

struct lanes VECTOR_OF(struct lane);

#define NO_LANE UINT32_MAX

// Distributes `count` rows to lanes by their keys, appending a lane for each key up to the highest.
// A key of NO_LANE leaves a row out. The lanes' rows are in `arena`.
void deal_into_lanes(const uint32_t *keys, size_t count, struct lane_columns columns,
                     struct arena *arena, struct lanes *ret);
// Distributes spans to at most `limit` lanes without overlaps, each span below those that contain
// it. Where more are open at once, the shortest go into one extra lane, as instants.
void stack_into_lanes(struct lane spans, size_t limit, struct arena *arena, struct lanes *ret);

static inline double lane_end(const struct lane *lane, uint32_t index)
{
    return (double)(int64_t)lane->columns.end_ns[lane->rows[index]];
}

static inline double lane_start(const struct lane *lane, uint32_t index)
{
    const uint64_t *length_ns = lane->columns.length_ns;
    return lane_end(lane, index) - (length_ns ? (double)(int64_t)length_ns[lane->rows[index]] : 0);
}

// Returns the index of the first row from `low` on that ends after `time`. Fastest near `low`.
uint32_t lane_after(const struct lane *lane, double time, uint32_t low);
// Returns the index of the row at `time`, or else of the nearest within `slack`, or NO_LANE.
uint32_t lane_near(const struct lane *lane, double time, double slack);

// Reads a lane's weights from left to right.
struct lane_reader {
    const struct lane *lane;
    uint32_t next;
    double weight; // Up to the last time.
};

// The sums are kept in `arena`.
struct lane_reader lane_reader_at(struct lane *lane, double time, struct arena *arena);
// Returns the weight since the reader's previous time. A row's weight is spread over its length.
double lane_reader_advance(struct lane_reader *reader, double time);
