#include "trace/event_stream.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/block_reader.h"

static void close_block(struct block_reader *reader)
{
    free((void *)reader->source.block);
    block_reader_destroy(reader);
}

static int latest_first(const void *a, const void *b)
{
    const struct waiting_block *first = a, *second = b;
    return three_way(second->block->time_ns, first->block->time_ns)
               ?: three_way(second->order, first->order);
}

void event_stream_init(struct event_stream *stream, const struct event_types *types,
                       struct id_limits limits)
{
    *stream = (struct event_stream){types, limits, UINT64_MAX};
}

void event_stream_deinit(struct event_stream *stream)
{
    vector_for_each (open, &stream->open)
        close_block(open->reader);
    vector_for_each (waiting, &stream->waiting)
        free((void *)waiting->block);
    vector_deinit(&stream->open);
    vector_deinit(&stream->waiting);
    vector_deinit(&stream->type_copies);
    arena_deinit(&stream->arena);
}

void event_stream_add(struct event_stream *stream, const struct trace_event_block *block,
                      uint64_t order)
{
    struct trace_event_block *copy =
        reallocate(NULL, 1,
                   sizeof(*copy) + block->layouts.size + block->tags.size + block->times.size +
                       block->contexts.size + block->values.size);
    *copy = *block;
    uint8_t *next = (uint8_t *)(copy + 1);
    struct bytes *columns[] = {&copy->layouts, &copy->tags, &copy->times, &copy->contexts,
                               &copy->values};
    for (size_t i = 0; i < ARRAY_COUNT(columns); next += columns[i++]->size)
        if (columns[i]->size)
            columns[i]->data = memcpy(next, columns[i]->data, columns[i]->size);
    vector_push(&stream->waiting, {copy, order});
    stream->is_sorted = false;
}

static inline bool comes_before(struct open_block a, struct open_block b)
{
    // Comparing both keys as one number takes no branch.
    return ((unsigned __int128)a.time_ns << 64 | a.order) <
           ((unsigned __int128)b.time_ns << 64 | b.order);
}

static inline void replace_first(struct open_block *heap, size_t count, struct open_block block)
{
    size_t index = 0;
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        if (child + 1 < count)
            child += comes_before(heap[child + 1], heap[child]);
        if (comes_before(block, heap[child]))
            break;
        heap[index] = heap[child];
    }
    heap[index] = block;
}

static struct open_block at_next_event(struct block_reader *reader)
{
    return (struct open_block){reader->next->context.time_ns, reader->source.order, reader};
}

// A reader whose batch is used up stays first until now, because the last event was in it.
static void renew_first_block(struct event_stream *stream)
{
    struct open_block *heap = stream->open.items;
    if (!stream->open.count || heap->reader->next < heap->reader->end)
        return;
    if (block_reader_decode(heap->reader, stream)) {
        replace_first(heap, stream->open.count, at_next_event(heap->reader));
        return;
    }
    close_block(heap->reader);
    if (--stream->open.count)
        replace_first(heap, stream->open.count, heap[stream->open.count]);
}

static void open_due_blocks(struct event_stream *stream)
{
    if (!stream->is_sorted)
        vector_sort(&stream->waiting, latest_first);
    stream->is_sorted = true;
    while (stream->waiting.count &&
           (!stream->open.count ||
            vector_last(&stream->waiting)->block->time_ns <= stream->open.items->time_ns)) {
        struct block_reader *reader =
            block_reader_create(stream, stream->waiting.items[--stream->waiting.count]);
        if (!block_reader_decode(reader, stream)) {
            close_block(reader);
            continue;
        }
        struct open_block block = at_next_event(reader);
        size_t index = stream->open.count;
        vector_push(&stream->open, block);
        struct open_block *heap = stream->open.items;
        for (; index && comes_before(block, heap[(index - 1) / 2]); index = (index - 1) / 2)
            heap[index] = heap[(index - 1) / 2];
        heap[index] = block;
    }
}

// Each of these takes events up to `last_ns`, until a reader's batch is used up or there is no
// more room, and returns how many.

static size_t take_from_one(struct event_stream *stream, uint64_t last_ns)
{
    struct block_reader *reader = stream->open.items->reader;
    const struct stream_event *next = reader->next, *end = reader->end;
    size_t count = 0;
    for (; next < end && next->context.time_ns <= last_ns; next++)
        stream->merged[count++] = next;
    reader->next = next;
    if (next < end)
        stream->open.items->time_ns = next->context.time_ns;
    return count;
}

static size_t take_from_many(struct event_stream *stream, uint64_t last_ns)
{
    struct open_block *heap = stream->open.items;
    size_t count = 0, open_count = stream->open.count;
    while (count < MERGED_EVENTS && heap->time_ns <= last_ns) {
        struct block_reader *reader = heap->reader;
        stream->merged[count++] = reader->next++;
        if (reader->next == reader->end)
            break;
        replace_first(heap, open_count, at_next_event(reader));
    }
    return count;
}

// Two busy threads take turns at random, so this does not branch on whose turn it is.
static size_t take_from_two(struct event_stream *stream, uint64_t last_ns)
{
    struct open_block *heap = stream->open.items;
    bool is_swapped = heap[0].order > heap[1].order;
    struct block_reader *first = heap[is_swapped].reader, *second = heap[!is_swapped].reader;
    const struct stream_event *a = first->next, *a_end = first->end;
    const struct stream_event *b = second->next, *b_end = second->end;
    size_t count = 0;
    while (a < a_end && b < b_end && minimum(a->context.time_ns, b->context.time_ns) <= last_ns) {
        const struct stream_event *both[] = {a, b};
        bool takes_second = b->context.time_ns < a->context.time_ns;
        stream->merged[count++] = both[takes_second];
        a += !takes_second;
        b += takes_second;
    }
    first->next = a;
    second->next = b;
    struct open_block blocks[] = {
        a < a_end ? at_next_event(first) : (struct open_block){.reader = first},
        b < b_end ? at_next_event(second) : (struct open_block){.reader = second}};
    is_swapped = b == b_end || (a < a_end && comes_before(blocks[1], blocks[0]));
    heap[0] = blocks[is_swapped];
    heap[1] = blocks[!is_swapped];
    return count;
}

bool event_stream_merge_more(struct event_stream *stream)
{
    _Static_assert(MERGED_EVENTS >= 2 * BATCH_EVENTS, "only `take_from_many` looks for room");
    stream->next = stream->count = 0;
    renew_first_block(stream);
    open_due_blocks(stream);
    if (!stream->open.count || !stream->before_ns)
        return false;
    uint64_t last_ns = stream->before_ns - (stream->before_ns != UINT64_MAX);
    if (stream->waiting.count)
        last_ns = minimum(last_ns, vector_last(&stream->waiting)->block->time_ns - 1);
    stream->count = stream->open.count == 1   ? take_from_one(stream, last_ns)
                    : stream->open.count == 2 ? take_from_two(stream, last_ns)
                                              : take_from_many(stream, last_ns);
    return stream->count;
}
