#include "sql/row_index.h"

#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"

#define MIN_BLOCK_SIZE 64
#define USUAL_BLOCK_COUNT 32768

struct index_block {
    uint64_t offset;
    struct bytes key; // The key and the rank are those of the block's first row.
    double rank, reach;
};

static void build_tree(struct row_index *index)
{
    size_t leaves = 1;
    while (leaves <= index->blocks.count)
        leaves *= 2;
    index->leaf_count = leaves;
    double *reaches = index->reaches = allocate(2 * leaves, sizeof(*reaches));
    // Every search ends at a leaf, if only at one past the last block.
    for (size_t i = 0; i < leaves; i++)
        reaches[leaves + i] = i < index->blocks.count ? index->blocks.items[i].reach : INFINITY;
    for (size_t node = leaves - 1; node > 0; node--)
        reaches[node] = maximum(reaches[2 * node], reaches[2 * node + 1]);
}

static size_t find_block_that_reaches(const struct row_index *index, size_t first, double reach)
{
    size_t node = index->leaf_count + first;
    // From a right child, continue with the node after its parent.
    while (index->reaches[node] < reach)
        node = node % 2 ? node / 2 + 1 : node + 1;
    while (node < index->leaf_count)
        node = 2 * node + (index->reaches[2 * node] < reach);
    return node - index->leaf_count;
}

void row_index_init(struct row_index *index, struct sorter *sorter)
{
    *index = (struct row_index){0};
    size_t block_size = maximum(2 * sorter->size / USUAL_BLOCK_COUNT, (uint64_t)MIN_BLOCK_SIZE);
    for (const struct keyed_row *row; (row = sorter_next(sorter));) {
        struct cursor values = cursor_over(row->values);
        double rank = next_rank(&values), reach = next_rank(&values);
        if (!index->file.block.count)
            vector_push(&index->blocks,
                        {row_file_offset(&index->file),
                         {arena_copy(&index->keys, row->key.data, row->key.size), row->key.size},
                         rank,
                         reach});
        vector_last(&index->blocks)->reach = maximum(vector_last(&index->blocks)->reach, reach);
        row_file_add(&index->file, row, block_size);
    }
    row_file_end_run(&index->file);
    index->file.failure = index->file.failure ?: sorter->file.failure;
    build_tree(index);
}

void row_index_deinit(struct row_index *index)
{
    row_file_deinit(&index->file);
    vector_deinit(&index->blocks);
    arena_deinit(&index->keys);
    free(index->reaches);
}

static bool wants_nothing_before(const struct index_search *search, const struct index_block *block)
{
    int order = compare_keys(block->key, search->key, 0);
    return order ? order < 0 : block->rank < search->min_rank;
}

void index_search_start(struct index_search *search, struct row_index *index)
{
    size_t low = 0, high = search->takes_all ? 0 : index->blocks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wants_nothing_before(search, &index->blocks.items[middle]))
            low = middle + 1;
        else
            high = middle;
    }
    search->index = index;
    search->next_block = low ? low - 1 : 0;
    search->reader.rest.left = 0;
}

static bool read_row(struct index_search *search)
{
    struct row_index *index = search->index;
    if (!search->reader.rest.left) {
        size_t block = find_block_that_reaches(index, search->next_block, search->min_reach);
        if (block >= index->blocks.count)
            return false;
        search->next_block = block + 1;
        row_reader_seek(&search->reader, &index->file, index->blocks.items[block].offset);
    }
    return row_reader_next(&search->reader);
}

const struct keyed_row *index_search_next(struct index_search *search)
{
    const struct keyed_row *row = &search->reader.row;
    while (read_row(search)) {
        if (search->takes_all)
            return row;
        if (!row->has_same_key)
            search->key_order = compare_keys(row->key, search->key, 0);
        if (search->key_order < 0)
            continue;
        double rank = row_rank(row->values);
        if (search->key_order > 0 || rank > search->max_rank)
            break;
        if (rank >= search->min_rank)
            return row;
    }
    return NULL;
}
