// Every group has the same buckets, so that their bars can be compared. They grow by 1, 2, 5, 10
// for times and reals, and by powers of two for other integers, which are mostly sizes.
#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "tables/group_rows.h"

#define LONGEST_BAR 40
// Reals below this fraction of the largest value share the buckets next to 0.
#define SMALLEST_SHARE 1e-12

enum {
    FROM,
    TO,
    COUNT,
    PERCENT,
    BAR,
};

struct edges VECTOR_OF(double);

struct histogram_rows {
    struct row_cursor rows;
    const struct row_groups *groups;
    size_t group_count, next_group;
    struct edges edges; // Bucket i is [edges[i], edges[i + 1]).
    struct row_group group;
    uint64_t *counts, largest_count;
    size_t bucket, last_bucket;
};

static double real_of(const struct row_groups *groups, uint64_t value)
{
    return cell_as_real(row_groups_value(groups, value));
}

// Lists bucket edges, from one at or below `least` to one above `most`.
static void list_positive_edges(double least, double most, bool is_decimal, struct edges *edges)
{
    static const double steps[] = {1, 2, 5};
    int exponent = (int)floor(log10(least));
    for (int i = 0; !edges->count || *vector_last(edges) <= most; i++) {
        int power = exponent + i / 3;
        vector_push(edges, !is_decimal  ? ldexp(1, i)
                           : power >= 0 ? steps[i % 3] * pow(10, power)
                                        : steps[i % 3] / pow(10, -power));
    }
}

static void find_edges(const struct row_groups *groups, struct edges *edges)
{
    bool is_real = groups->domain == VALUES_REAL;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i <= OWN_LIST_COUNT; i++) {
        vector_for_each (value, &groups->lists[i]) {
            double size = fabs(real_of(groups, *value));
            most = maximum(most, size);
            least = size > 0 ? minimum(least, size) : least;
        }
    }
    least = is_real && most > 1e-290 ? maximum(least, most * SMALLEST_SHARE) : 1;
    AUTO_VECTOR struct edges positive = {0};
    list_positive_edges(least, most, is_real || flags_of_values(groups), &positive);
    for (size_t i = positive.count; groups->domain != VALUES_UNSIGNED && i-- > 0;)
        vector_push(edges, -positive.items[i]);
    vector_push(edges, 0);
    vector_for_each (edge, &positive)
        vector_push(edges, *edge);
}

static size_t bucket_of(const struct edges *edges, double value)
{
    size_t first = 0;
    for (size_t count = edges->count; count > 1; count -= count / 2)
        first += edges->items[first + count / 2] <= value ? count / 2 : 0;
    return first;
}

static void count_buckets(struct histogram_rows *self)
{
    memset(self->counts, 0, self->edges.count * sizeof(*self->counts));
    self->bucket = SIZE_MAX;
    self->last_bucket = self->largest_count = 0;
    for (size_t i = 0; i < self->group.value_count; i++) {
        size_t bucket = bucket_of(&self->edges, real_of(self->groups, self->group.values[i]));
        self->counts[bucket]++;
        self->largest_count = maximum(self->largest_count, self->counts[bucket]);
        self->bucket = minimum(self->bucket, bucket);
        self->last_bucket = maximum(self->last_bucket, bucket);
    }
}

// An empty bucket between two others is shown, as the gap is what tells two modes apart.
static enum row_step next(struct row_cursor *rows)
{
    struct histogram_rows *self = (struct histogram_rows *)rows;
    if (self->bucket++ < self->last_bucket)
        return ROW_READY;
    if (self->next_group == self->group_count)
        return ROW_END;
    self->group = row_groups_get(self->groups, self->next_group++);
    count_buckets(self);
    // Groups without values come last.
    return self->group.value_count ? ROW_READY : ROW_END;
}

static struct cell edge_cell(const struct row_groups *groups, double edge)
{
    if (groups->domain == VALUES_REAL || edge >= 0x1p64 || edge < -0x1p63)
        return real_cell(edge);
    return edge < 0 ? signed_cell((int64_t)edge)
                    : (struct cell){true, COLUMN_COUNT, .integer = (uint64_t)edge};
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    static const char marks[LONGEST_BAR + 1] = "########################################";
    const struct histogram_rows *self = (struct histogram_rows *)rows;
    if (column < self->groups->keys.count)
        return row_group_key(&self->group, column);
    uint64_t count = self->counts[self->bucket];
    size_t figure = column - self->groups->keys.count;
    switch (figure) {
    case FROM:
    case TO:
        return edge_cell(self->groups, self->edges.items[self->bucket + (figure == TO)]);
    case COUNT:
        return unsigned_cell(count);
    case PERCENT:
        return real_cell(percent_of(count, self->group.value_count));
    default:
        // Rounded up, so that even one value shows.
        return text_cell(marks + LONGEST_BAR -
                         (count * LONGEST_BAR + self->largest_count - 1) / self->largest_count);
    }
}

static void destroy(struct row_cursor *rows)
{
    vector_deinit(&((struct histogram_rows *)rows)->edges);
    free(((struct histogram_rows *)rows)->counts);
}

void add_group_histogram(const struct row_groups *groups, size_t group_count, struct answer *answer)
{
    const struct column figures[] = {
        {"from", COLUMN_ANY, flags_of_values(groups)},
        {"to", COLUMN_ANY, flags_of_values(groups)},
        {"count", COLUMN_COUNT},
        {"percent", COLUMN_PERCENT},
        {"bar", COLUMN_TEXT, .heading = ""},
    };
    struct histogram_rows *self = arena_allocate(&answer->arena, sizeof(*self));
    *self = (struct histogram_rows){
        {columns_after_keys(groups, COLUMN_DITTO, figures, ARRAY_COUNT(figures), &answer->arena),
         groups->keys.count + ARRAY_COUNT(figures), next, cell, destroy},
        groups,
        group_count};
    find_edges(groups, &self->edges);
    self->counts = allocate(self->edges.count, sizeof(*self->counts));
    answer_add_stream(answer, "histogram", &self->rows);
}
