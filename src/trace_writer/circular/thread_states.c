#include "trace_writer/circular/thread_states.h"

#include "base/text.h"
#include "trace/event_stream.h"
#include "trace/kernel_events.h"
#include "trace_writer/event_encoder.h"

enum role {
    ROLE_OTHER,
    ROLE_READY,  // The thread is running or can run.
    ROLE_STATED, // The event's first field is the state, and any second the kernel function.
};

static const struct event_field state_fields[] = {{"state", FIELD_TEXT},
                                                  {"kernel_function", FIELD_TEXT}};
static const struct event_type state_type = {KERNEL_PROVIDER, EVENT_THREAD_STATE,
                                             .field_count = ARRAY_COUNT(state_fields),
                                             .fields = state_fields};

void thread_states_deinit(struct thread_states *states)
{
    vector_deinit(&states->roles);
    vector_deinit(&states->threads);
    generation_deinit(&states->standing);
    string_pool_deinit(&states->texts);
}

// A program can name its provider like the kernel's, but a program's events have a level.
static enum role role_of(const struct event_type *type)
{
    if (type->level || !text_equal(type->provider, KERNEL_PROVIDER))
        return ROLE_OTHER;
    if (text_equal(type->name, EVENT_SWITCH_IN) || text_equal(type->name, EVENT_WAKEUP))
        return ROLE_READY;
    bool is_stated =
        text_equal(type->name, EVENT_SWITCH_OUT) || text_equal(type->name, EVENT_THREAD_STATE);
    return is_stated && type->field_count && type->fields[0].kind == FIELD_TEXT ? ROLE_STATED
                                                                                : ROLE_OTHER;
}

void thread_states_add_type(struct thread_states *states, const struct event_types *types,
                            uint64_t id)
{
    enum role role = role_of(&types->by_id.items[id]);
    if (role)
        *vector_slot(&states->roles, id) = role;
}

void thread_states_add_thread(struct thread_states *states, const struct trace_thread *thread)
{
    if (!thread_states_are_wanted(states))
        return;
    struct thread_standing *standing = vector_slot(&states->threads, thread->id);
    standing->start_ns = thread->start_ns;
    standing->end_ns = thread->end_ns;
}

static enum role role_of_id(const struct thread_states *states, uint64_t id)
{
    return id < states->roles.count ? states->roles.items[id] : ROLE_OTHER;
}

// Checks only the block's types, so that a flood of a program's events need not be decoded.
static bool has_role(const struct thread_states *states, const struct trace_event_block *block)
{
    for (struct cursor layouts = cursor_over(block->layouts); layouts.left;) {
        if (role_of_id(states, cursor_varint(&layouts)))
            return true;
        cursor_varint(&layouts);
        cursor_varint(&layouts);
    }
    return false;
}

static const char *keep(struct thread_states *states, const char *last, struct event_value value)
{
    if (last && bytes_equal((struct bytes){value.data, value.size},
                            (struct bytes){(const uint8_t *)last, strlen(last)}))
        return last;
    char text[128] = "";
    if (value.size)
        memcpy(text, value.data, minimum(value.size, sizeof(text) - 1));
    return string_pool_intern(&states->texts, text);
}

static void take_event(struct thread_states *states, const struct stream_event *event,
                       uint64_t generation)
{
    enum role role = role_of_id(states, event->type_id);
    if (!role)
        return;
    struct thread_standing *thread = vector_slot(&states->threads, event->context.thread);
    if (event->context.time_ns < thread->since.time_ns)
        return;
    thread->since = event->context;
    thread->generation = generation;
    thread->kernel_function = "";
    if (role == ROLE_READY) {
        thread->state = STATE_READY;
        // A wake-up's stack is the waker's.
        thread->since.stack = thread->since.ending = 0;
        return;
    }
    thread->state = keep(states, thread->state, event->values[0]);
    if (event_type_find_field(event->type, state_fields[1].name) == 1)
        thread->kernel_function = keep(states, NULL, event->values[1]);
}

void thread_states_add_block(struct thread_states *states, const struct event_types *types,
                             const struct trace_event_block *block, uint64_t generation,
                             uint64_t before_ns)
{
    if (block->time_ns >= before_ns || !has_role(states, block))
        return;
    CLEANUP(event_stream_deinit) struct event_stream stream;
    event_stream_init(&stream, types, (struct id_limits){SIZE_MAX, SIZE_MAX});
    event_stream_add(&stream, block, 0);
    for (const struct stream_event *event;
         (event = event_stream_next(&stream)) && event->context.time_ns < before_ns;)
        take_event(states, event, generation);
}

void thread_states_copy_stacks(const struct thread_states *states,
                               const struct generation *generation,
                               struct generation_merger *merger, struct id_vector *stacks)
{
    bool is_open = false;
    for (size_t id = 0; id < states->threads.count; id++) {
        const struct thread_standing *thread = &states->threads.items[id];
        if (!thread->since.stack || thread->generation != generation->number)
            continue;
        if (!is_open)
            generation_merger_open(merger, generation);
        is_open = true;
        *vector_slot(stacks, id) = generation_merger_copy(merger, thread->since.stack);
    }
}

void thread_states_keep_stacks(struct thread_states *states, const struct generation *dropped)
{
    if (!thread_states_are_wanted(states))
        return;
    struct generation kept = {0};
    CLEANUP(trace_writer_destroyp)
    struct trace_writer *writer = trace_writer_create_fileless(CHUNK_TARGET_SIZE);
    trace_writer_observe(writer, stored_chunks_add, &kept.chunks);
    CLEANUP(stack_tree_deinit) struct stack_tree tree = {writer};
    CLEANUP(generation_merger_deinit) struct generation_merger merger = {&tree};
    AUTO_VECTOR struct id_vector stacks = {0};
    thread_states_copy_stacks(states, &states->standing, &merger, &stacks);
    thread_states_copy_stacks(states, dropped, &merger, &stacks);
    trace_writer_flush(writer);
    for (size_t id = 0; id < stacks.count; id++) {
        if (!stacks.items[id])
            continue;
        states->threads.items[id].since.stack = stacks.items[id];
        states->threads.items[id].generation = kept.number;
    }
    kept.module_keys = merger.module_keys;
    merger.module_keys = (struct module_keys){0};
    generation_deinit(&states->standing);
    states->standing = kept;
}

static uint32_t id_of_thread(const struct id_vector *ids, size_t thread)
{
    return thread < ids->count ? ids->items[thread] : 0;
}

static void write_block(struct event_encoder *encoder, struct trace_writer *writer)
{
    struct trace_event_block block = event_encoder_take(encoder);
    if (block.count)
        trace_write(writer, TRACE_EVENT_BLOCKS, &block);
}

uint64_t thread_states_write(const struct thread_states *states, uint64_t start_ns,
                             struct standing_ids ids, struct trace_writer *writer)
{
    if (!thread_states_are_wanted(states))
        return 0;
    AUTO_VECTOR struct buffer fields = {0};
    event_type_encode_fields(&state_type, &fields);
    trace_write(writer, TRACE_EVENT_TYPES,
                &(struct trace_event_type){ids.free_type, .provider = state_type.provider,
                                           .name = state_type.name,
                                           .fields = buffer_bytes(&fields)});
    struct event_layout layout = event_type_layout(&state_type, ids.free_type);
    CLEANUP(event_encoder_deinit) struct event_encoder encoder = {0};
    uint64_t count = 0;
    vector_for_each (thread, &states->threads) {
        if (!thread->state || thread->since.time_ns < thread->start_ns ||
            (thread->end_ns && thread->end_ns <= start_ns))
            continue;
        struct event_context context = thread->since;
        size_t id = (size_t)(thread - states->threads.items);
        if (ids.threads && !(context.thread = id_of_thread(ids.threads, id)))
            continue;
        if (ids.stacks && context.stack)
            context.stack = id_of_thread(ids.stacks, id);
        if (!event_encoder_accepts(&encoder, 0))
            write_block(&encoder, writer);
        context.time_ns = 0;
        context.cpu = EVENT_NO_CPU;
        struct event_value values[] = {event_text(thread->state),
                                       event_text(thread->kernel_function)};
        event_encoder_add(&encoder, &layout, &context, values);
        count++;
    }
    write_block(&encoder, writer);
    return count;
}
