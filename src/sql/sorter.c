#include "sql/sorter.h"

#include <xxhash.h>

#include "base/numbers.h"
#include "sql/values.h"

#define BATCH_SIZE (2 * MIB)
// With this many groups, comparing keys is most of the cost, and a larger batch spreads it over
// more rows.
#define MANY_GROUPS 4096
#define BATCH_SIZE_OF_MANY_GROUPS (8 * MIB)
#define BLOCK_SIZE (4 * KIB)

struct sorted_group {
    uint32_t key_offset, key_size;
    uint32_t count, next_place;
};

struct batched_row {
    uint32_t group, offset, size;
};

struct run {
    uint64_t offset;
    struct row_reader reader;
    double rank;
};

void sorter_deinit(struct sorter *sorter)
{
    vector_for_each (run, &sorter->runs)
        row_reader_deinit(&run->reader);
    vector_deinit(&sorter->runs);
    vector_deinit(&sorter->heap);
    vector_deinit(&sorter->bytes);
    vector_deinit(&sorter->groups);
    vector_deinit(&sorter->rows);
    vector_deinit(&sorter->sorted);
    id_map_deinit(&sorter->group_ids);
    row_file_deinit(&sorter->file);
    *sorter = (struct sorter){0};
}

int compare_keys(struct bytes a, struct bytes b, uint64_t descending)
{
    if (bytes_equal(a, b))
        return 0;
    for (struct cursor left = cursor_over(a), right = cursor_over(b); left.left; descending >>= 1) {
        int order = value_compare(value_decode(&left), value_decode(&right));
        if (order)
            return descending & 1 ? -order : order;
    }
    return 0;
}

double next_rank(struct cursor *values)
{
    struct cell value = value_decode(values);
    return value_is_number(value) ? (double)value_number(value) : -INFINITY;
}

static struct bytes key_of(const struct sorter *sorter, const struct sorted_group *group)
{
    return (struct bytes){sorter->bytes.items + group->key_offset, group->key_size};
}

static struct bytes values_of(const struct sorter *sorter, const struct batched_row *row)
{
    return (struct bytes){sorter->bytes.items + row->offset, row->size};
}

static int compare_groups(const void *a, const void *b, void *context)
{
    const struct sorter *sorter = context;
    return compare_keys(key_of(sorter, a), key_of(sorter, b), sorter->descending);
}

static int compare_ranks(const void *a, const void *b, void *sorter)
{
    double first = row_rank(values_of(sorter, a)), second = row_rank(values_of(sorter, b));
    return three_way(first, second);
}

// Most rows arrive in order of time, which is what most are ranked by.
static void sort_by_rank(struct sorter *sorter, struct batched_row *rows, size_t count)
{
    double last = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double rank = row_rank(values_of(sorter, &rows[i]));
        if (rank < last) {
            qsort_r(rows, count, sizeof(*rows), compare_ranks, sorter);
            return;
        }
        last = rank;
    }
}

static void write_batch(struct sorter *sorter)
{
    uint32_t place = 0;
    vector_for_each (group, &sorter->groups) {
        group->next_place = place;
        place += group->count;
    }
    vector_reserve(&sorter->sorted, sorter->rows.count);
    vector_for_each (row, &sorter->rows)
        sorter->sorted.items[sorter->groups.items[row->group].next_place++] = *row;
    qsort_r(sorter->groups.items, sorter->groups.count, sizeof(struct sorted_group), compare_groups,
            sorter);

    vector_push(&sorter->runs, {row_file_offset(&sorter->file)});
    vector_for_each (group, &sorter->groups) {
        struct batched_row *rows = &sorter->sorted.items[group->next_place - group->count];
        if (sorter->is_ranked)
            sort_by_rank(sorter, rows, group->count);
        for (size_t i = 0; i < group->count; i++)
            row_file_add(
                &sorter->file,
                &(struct keyed_row){key_of(sorter, group), values_of(sorter, &rows[i]), i > 0},
                BLOCK_SIZE);
    }
    row_file_end_run(&sorter->file);
    sorter->bytes.count = sorter->groups.count = sorter->rows.count = 0;
    id_map_deinit(&sorter->group_ids);
}

static uint32_t find_group(struct sorter *sorter, struct bytes key)
{
    uint64_t hash = XXH3_64bits(key.data, key.size);
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t index = id_map_number(&sorter->group_ids, collisions, hash) - 1;
        if (index == sorter->groups.count) {
            vector_push(&sorter->groups, {(uint32_t)sorter->bytes.count, (uint32_t)key.size});
            buffer_append(&sorter->bytes, key.data, key.size);
            return index;
        }
        if (bytes_equal(key, key_of(sorter, &sorter->groups.items[index])))
            return index;
    }
}

void sorter_add(struct sorter *sorter, struct bytes key, struct bytes values)
{
    vector_reserve(&sorter->bytes, 1);
    uint32_t group = find_group(sorter, key);
    sorter->groups.items[group].count++;
    vector_push(&sorter->rows, {group, (uint32_t)sorter->bytes.count, (uint32_t)values.size});
    buffer_append(&sorter->bytes, values.data, values.size);
    sorter->size += values.size;
    size_t size = sorter->bytes.count + sorter->rows.count * sizeof(struct batched_row) +
                  sorter->groups.count * sizeof(struct sorted_group);
    if (size > (sorter->groups.count < MANY_GROUPS ? BATCH_SIZE : BATCH_SIZE_OF_MANY_GROUPS))
        write_batch(sorter);
}

static bool advance(const struct sorter *sorter, struct run *run)
{
    if (!row_reader_next(&run->reader))
        return false;
    run->rank = sorter->is_ranked ? row_rank(run->reader.row.values) : 0;
    return true;
}

static bool comes_before(const struct sorter *sorter, const struct run *a, const struct run *b)
{
    return (compare_keys(a->reader.row.key, b->reader.row.key, sorter->descending)
                ?: three_way(a->rank, b->rank) ?: three_way(a, b)) < 0;
}

static void sift_down(struct sorter *sorter, size_t index)
{
    struct run **heap = sorter->heap.items, *run = heap[index];
    for (size_t child; (child = 2 * index + 1) < sorter->heap.count; index = child) {
        if (child + 1 < sorter->heap.count)
            child += comes_before(sorter, heap[child + 1], heap[child]);
        if (comes_before(sorter, run, heap[child]))
            break;
        heap[index] = heap[child];
    }
    heap[index] = run;
}

void sorter_finish(struct sorter *sorter)
{
    if (sorter->rows.count)
        write_batch(sorter);
    vector_for_each (run, &sorter->runs) {
        row_reader_seek(&run->reader, &sorter->file, run->offset);
        if (advance(sorter, run))
            vector_push(&sorter->heap, run);
    }
    for (size_t i = sorter->heap.count / 2; i-- > 0;)
        sift_down(sorter, i);
}

const struct keyed_row *sorter_next(struct sorter *sorter)
{
    if (sorter->has_given && sorter->heap.count) {
        struct run *first = sorter->heap.items[0];
        bool has_more = advance(sorter, first);
        if (has_more && first->reader.row.has_same_key && !sorter->is_ranked)
            return &first->reader.row;
        if (!has_more)
            sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
        if (sorter->heap.count)
            sift_down(sorter, 0);
        // `has_same_key` refers to the row's own run, which need not have given the previous row.
        if (!has_more || sorter->heap.items[0] != first)
            sorter->heap.items[0]->reader.row.has_same_key = false;
    }
    sorter->has_given = true;
    return sorter->heap.count ? &sorter->heap.items[0]->reader.row : NULL;
}
