#include "trace/block_reader.h"

#include "base/memory.h"
#include "trace/layout.h"

static const struct event_type damaged_type = {"[damaged]", "[damaged]"};

static struct bound_layout bind_layout(struct event_stream *stream, uint64_t id,
                                       struct event_layout layout)
{
    const struct event_types *types = stream->types;
    const struct event_type *type = id < types->by_id.count ? &types->by_id.items[id] : NULL;
    if (!type || !type->name || type->field_count != layout.field_count ||
        event_type_layout(type, 0).variable != layout.variable)
        return (struct bound_layout){layout, &damaged_type};
    const struct event_type **copy = vector_slot(&stream->type_copies, id);
    *copy = *copy ?: arena_copy(&stream->arena, type, sizeof(*type));
    layout.type = (uint32_t)id;
    return (struct bound_layout){layout, *copy};
}

static uint32_t id_below(uint64_t id, uint64_t limit)
{
    return id < limit ? (uint32_t)id : 0;
}

static uint32_t cpu_of(uint64_t number)
{
    return (uint32_t)minimum(number, (uint64_t)EVENT_NO_CPU);
}

struct block_reader *block_reader_create(struct event_stream *stream, struct waiting_block source)
{
    const struct trace_event_block *block = source.block;
    struct block_reader *reader = reallocate(NULL, 1, sizeof(*reader));
    memset(reader, 0, offsetof(struct block_reader, batch));
    reader->source = source;
    reader->left = block->count;
    reader->context = (struct event_context){
        block->time_ns, id_below(block->thread, stream->limits.threads), cpu_of(block->cpu)};
    reader->tags = lane_over(block->tags);
    reader->times = lane_over(block->times);
    reader->contexts = lane_over(block->contexts);
    reader->values = lane_over(block->values);

    struct cursor layouts = cursor_over(block->layouts);
    while (layouts.left && reader->layouts.count < minimum(block->count, BLOCK_MAX_EVENTS)) {
        uint64_t id = cursor_varint(&layouts), count = cursor_varint(&layouts);
        uint64_t variable = cursor_varint(&layouts);
        if (layouts.overrun || count > MAX_EVENT_FIELDS)
            break;
        struct bound_layout bound =
            bind_layout(stream, id, (struct event_layout){0, (uint32_t)count, variable});
        bound.first_value = reader->previous.count;
        vector_slot(&reader->previous, bound.first_value + count);
        vector_push(&reader->layouts, bound);
    }
    return reader;
}

void block_reader_destroy(struct block_reader *reader)
{
    vector_deinit(&reader->layouts);
    vector_deinit(&reader->previous);
    free(reader);
}

// For an event whose tag says that its context is not simply that of the last.
static __attribute__((noinline)) bool read_context(struct block_reader *reader, uint64_t tag,
                                                   const struct id_limits *limits,
                                                   struct event_context *ret)
{
    bool is_malformed = false;
    struct lane *lane = &reader->contexts;
    if (tag & TAG_THREAD)
        reader->context.thread = id_below(read_varint(lane, &is_malformed), limits->threads);
    if (tag & TAG_CPU)
        reader->context.cpu = cpu_of(read_varint(lane, &is_malformed));
    *ret = reader->context;
    if (tag & TAG_STACK) {
        ret->stack = id_below(read_varint(lane, &is_malformed), limits->stacks);
        uint64_t ending = read_varint(lane, &is_malformed);
        ret->ending = ending < STACK_ENDING_LIMIT ? (uint32_t)ending : STACK_BAD_FRAME;
    }
    return !is_malformed;
}

// Each pass below reads one column, and returns the end of the events that it could read. The first
// decides how long the batch is.

static struct stream_event *read_tags(struct block_reader *reader, const struct id_limits *limits,
                                      const struct bound_layout **ret_layouts, bool *is_malformed)
{
    struct lane tags = reader->tags;
    const struct bound_layout *layouts = reader->layouts.items;
    size_t layout_count = reader->layouts.count;
    struct event_value *values = reader->batch_values;
    struct stream_event *event = reader->batch, *end = event + minimum(reader->left, BATCH_EVENTS);
    bool failed = false;
    for (; event < end && values <= reader->batch_values + BATCH_VALUES - MAX_EVENT_FIELDS;
         event++) {
        uint64_t tag = read_varint(&tags, &failed);
        failed |= tag >> TAG_LAYOUT_SHIFT >= layout_count;
        if (LIKELY(!(tag & (TAG_THREAD | TAG_CPU | TAG_STACK))))
            event->context = reader->context;
        else
            failed |= !read_context(reader, tag, limits, &event->context);
        if (!LIKELY(!failed))
            break;
        const struct bound_layout *bound = *ret_layouts++ = &layouts[tag >> TAG_LAYOUT_SHIFT];
        event->type_id = bound->layout.type;
        event->type = bound->type;
        event->values = values;
        values += bound->layout.field_count;
    }
    reader->tags = tags;
    *is_malformed = failed;
    return event;
}

static struct stream_event *read_times(struct block_reader *reader, struct stream_event *end)
{
    struct lane times = reader->times;
    uint64_t time_ns = reader->context.time_ns;
    struct stream_event *event = reader->batch;
    for (bool failed = false; event < end; event++) {
        event->context.time_ns = time_ns += read_varint(&times, &failed);
        if (!LIKELY(!failed))
            break;
    }
    reader->times = times;
    reader->context.time_ns = time_ns;
    return event;
}

static struct stream_event *read_values(struct block_reader *reader, struct stream_event *end,
                                        const struct bound_layout *const *layouts)
{
    struct lane lane = reader->values;
    struct event_value *value = reader->batch_values;
    struct stream_event *event = reader->batch;
    for (bool failed = false; event < end; event++, layouts++) {
        uint64_t *previous = reader->previous.items + (*layouts)->first_value;
        uint64_t variable = (*layouts)->layout.variable;
        for (struct event_value *last = value + (*layouts)->layout.field_count; value < last;
             value++, previous++, variable >>= 1) {
            uint64_t coded = read_varint(&lane, &failed);
            if (LIKELY(!(variable & 1))) {
                value->number = *previous += unzigzag(coded);
            } else if (coded <= (size_t)(lane.end - lane.next) && lane.next) {
                *value = (struct event_value){{coded}, lane.next};
                lane.next += coded;
            } else {
                failed = true;
            }
        }
        if (!LIKELY(!failed))
            break;
    }
    reader->values = lane;
    return event;
}

// The usual batch of a busy thread: one type without text, in one context. NULL if this is not one.
static const struct bound_layout *layout_of_plain_batch(const struct block_reader *reader)
{
    const uint8_t *tags = reader->tags.next;
    if (reader->left < BATCH_EVENTS || reader->tags.end - tags < BATCH_EVENTS ||
        *tags & (0x80 | TAG_THREAD | TAG_CPU | TAG_STACK) ||
        (size_t)*tags >> TAG_LAYOUT_SHIFT >= reader->layouts.count ||
        memcmp(tags, tags + 1, BATCH_EVENTS - 1) != 0)
        return NULL;
    const struct bound_layout *bound = &reader->layouts.items[*tags >> TAG_LAYOUT_SHIFT];
    return bound->layout.variable || bound->layout.field_count > BATCH_VALUES / BATCH_EVENTS
               ? NULL
               : bound;
}

// A copy of this for each number of fields keeps their last values in registers.
static inline __attribute__((always_inline)) struct stream_event *
read_plain_events(struct block_reader *reader, const struct bound_layout *bound, unsigned count)
{
    uint64_t previous[BATCH_VALUES / BATCH_EVENTS];
    memcpy(previous, reader->previous.items + bound->first_value, count * sizeof(*previous));
    struct lane times = reader->times, lane = reader->values;
    uint64_t time_ns = reader->context.time_ns;
    struct event_value *values = reader->batch_values;
    struct stream_event *event = reader->batch;
    for (bool failed = false; event < reader->batch + BATCH_EVENTS; event++) {
        event->context.time_ns = time_ns += read_varint(&times, &failed);
#pragma GCC unroll 4
        for (unsigned i = 0; i < count; i++)
            values++->number = previous[i] += unzigzag(read_varint(&lane, &failed));
        if (!LIKELY(!failed))
            break;
    }
    memcpy(reader->previous.items + bound->first_value, previous, count * sizeof(*previous));
    reader->times = times;
    reader->values = lane;
    reader->context.time_ns = time_ns;
    return event;
}

static struct stream_event *read_plain_batch(struct block_reader *reader,
                                             const struct bound_layout *bound)
{
    unsigned count = bound->layout.field_count;
    // After a batch like it, all but the times and the values is right already.
    for (size_t i = 0; reader->plain_layout != bound && i < BATCH_EVENTS; i++)
        reader->batch[i] = (struct stream_event){reader->context, bound->layout.type, bound->type,
                                                 reader->batch_values + i * count};
    reader->tags.next += BATCH_EVENTS;
    return count == 1   ? read_plain_events(reader, bound, 1)
           : count == 2 ? read_plain_events(reader, bound, 2)
           : count == 3 ? read_plain_events(reader, bound, 3)
                        : read_plain_events(reader, bound, count);
}

bool block_reader_decode(struct block_reader *reader, struct event_stream *stream)
{
    const struct bound_layout *layouts[BATCH_EVENTS];
    const struct bound_layout *plain = layout_of_plain_batch(reader);
    bool is_malformed = false;
    struct stream_event *tagged = plain
                                      ? reader->batch + BATCH_EVENTS
                                      : read_tags(reader, &stream->limits, layouts, &is_malformed);
    reader->next = reader->batch;
    reader->end = plain ? read_plain_batch(reader, plain)
                        : read_values(reader, read_times(reader, tagged), layouts);
    reader->plain_layout = plain;
    reader->left -= (size_t)(reader->end - reader->next);
    if (is_malformed || reader->end < tagged) {
        stream->malformed_events += reader->left;
        reader->left = 0;
    }
    return reader->next < reader->end;
}
