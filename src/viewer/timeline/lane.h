// Rows in order of time, asked only what a pixel needs. Each question is a binary search, so a
// frame costs the same whether the lane has a hundred rows or ten million.
//
// Times are reals here, as a pixel may be a fraction of a nanosecond.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

// By row. Without lengths they are moments, and without weights each weighs 1.
struct lane_columns {
    const uint64_t *end_ns, *length_ns, *weight;
};

// A zeroed one is empty.
struct lane {
    uint32_t *rows; // In order of their ends.
    uint32_t count;
    struct lane_columns columns;
    uint64_t *sums; // Of the weights before each, once they are needed.
};

struct lanes VECTOR_OF(struct lane);

#define NO_LANE UINT32_MAX

// Deals the rows below `count` out to lanes by their keys, and appends a lane for each key up to
// the highest. A key of NO_LANE leaves a row out. The lanes' rows are in `arena`.
void deal_into_lanes(const uint32_t *keys, size_t count, struct lane_columns columns,
                     struct arena *arena, struct lanes *ret);
// Deals spans out to at most `limit` lanes in which none overlap, each below those that it lies
// within. Where more are open at once, the shortest go into one further lane, as moments.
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

// The index of the first that ends after `time`, from `low` on. It is quickest if that is near.
uint32_t lane_after(const struct lane *lane, double time, uint32_t low);
// The index of the one at `time`, or else of the nearest within `slack`, or NO_LANE.
uint32_t lane_near(const struct lane *lane, double time, double slack);

// Reads a lane's weights from left to right.
struct lane_reader {
    const struct lane *lane;
    uint32_t next;
    double weight; // Up to the last time.
};

// The sums are kept in `arena`.
struct lane_reader lane_reader_at(struct lane *lane, double time, struct arena *arena);
// The weight from the last time to this one. That of a row with a length is spread evenly over it.
double lane_reader_advance(struct lane_reader *reader, double time);
