#include "capture/resolve/resolver.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "capture/python/splice.h"
#include "capture/resolve/handlers.h"
#include "capture/resolve/kernel_stack.h"
#include "capture/resolve/retention.h"
#include "capture/resolve/stack_holes.h"
#include "capture/resolve/task_messages.h"
#include "capture/resolve/unwinders.h"
#include "capture/resolve/user_frames.h"
#include "trace_writer/event_encoder.h"
#include "trace_writer/stack_tree.h"

_Static_assert((int)WALK_REACHED_ROOT == STACK_COMPLETE &&
                   (int)WALK_LEFT_COPY == STACK_NOT_RESIDENT &&
                   (int)WALK_NO_RULE == STACK_NO_UNWIND_INFO &&
                   (int)WALK_UNREADABLE_BINARY == STACK_UNREADABLE_BINARY &&
                   (int)WALK_OTHER_STACK == STACK_SWITCHED &&
                   (int)WALK_BAD_FRAME == STACK_BAD_FRAME &&
                   (int)WALK_NO_FRAME_POINTER == STACK_NO_FRAME_POINTER,
               "a walk's ending is stored as it is");

struct unwound_stack {
    uint32_t stack;
    enum stack_ending ending;
    bool idle, interrupts_off;
};

struct resolver {
    struct resolver_setup setup;
    pthread_t thread;
    _Atomic uint64_t trace_size;
    atomic_bool cannot_write;

    const struct architecture *architecture;
    struct definitions definitions;
    struct live_tasks tasks;
    struct kernel_frames kernel_frames;
    struct user_frames user_frames;
    struct stack_holes stack_holes;
    struct stack_tree stacks;
    struct defined_handlers handlers;
    struct retention retention;
    struct thread_pool *pool; // Both are NULL if this thread works alone.
    struct unwinders *unwinders;
    struct event_encoder events;
    VECTOR(struct unwound_stack) kept_stacks; // By slot.

    // Reused from sample to sample.
    struct walked_frames walked;
    struct id_vector frames;
};

static bool has_user_stack(const struct thread *thread, const struct sample_message *sample,
                           unsigned traits)
{
    if (sample->mode == MODE_USER)
        return true;
    // A new thread has its parent's program counter, and an empty stack.
    if (traits & KERNEL_STARTING && sample->header.tid != sample->header.pid)
        return false;
    return sample->user_state != USER_NONE && !(traits & KERNEL_EXITING && !sample->stack.size) &&
           thread_has_user_stack(thread, sample->registers.pc, sample->stack.size);
}

static struct user_walk walk_user_stack(struct resolver *resolver, const struct process *process,
                                        const struct sample_message *sample)
{
    struct user_walk walk = {0};
    if (resolver->unwinders && unwinders_take(resolver->unwinders, sample, process, &walk))
        return walk;
    walk.ending = unwind_walk(resolver->architecture, &process->address_space, sample->registers,
                              sample_user_stack(sample, &walk.missed), &resolver->walked);
    walk.outermost_stack_pointer = vector_last(&resolver->walked)->stack_pointer;
    walk.is_of_coroutine = vector_last(&resolver->walked)->starts_coroutine;
    walk.frames = resolver->walked.items;
    walk.frame_count = resolver->walked.count;
    return walk;
}

// Adds those that are not in the stack `ret_outer`.
static enum stack_ending add_user_frames(struct resolver *resolver, struct process *process,
                                         const struct sample_message *sample, uint32_t *ret_outer)
{
    process->loading = false;
    if (process->generated_code)
        generated_code_advance(process->generated_code, &resolver->definitions,
                               sample->header.time_ns);
    struct user_walk walk = walk_user_stack(resolver, process, sample);
    enum walk_ending ending = walk.ending;
    // The registers went with the copy, so even the first step cannot be trusted.
    if (sample->past_copy == STACK_COPY_LOST && !sample->stack.size) {
        ending = WALK_LEFT_COPY;
        walk.frame_count = 1;
    }
    *ret_outer = walk.known_stack;
    bool is_python_cut = false;
    bool has_python =
        python_splice(&(struct python_splice){&resolver->user_frames, &resolver->definitions,
                                              &process->address_space, sample, &walk},
                      &resolver->frames, &is_python_cut);
    for (size_t i = 0; !has_python && i < walk.frame_count; i++)
        vector_push(&resolver->frames, user_frame(&resolver->user_frames, &resolver->definitions,
                                                  walk.frames[i], sample->header.time_ns));
    // A coroutine's stack can lie within its thread's.
    if ((ending == WALK_REACHED_ROOT && !walk.is_of_coroutine) ||
        (ending == WALK_LEFT_COPY && sample->stack_trimmed))
        stack_tops_learn(resolver->setup.stack_tops, sample->header.tid, sample->life,
                         ending == WALK_LEFT_COPY ? STACK_TOP_UNKNOWABLE
                                                  : walk.outermost_stack_pointer);
    if ((sample->stack.size > USUAL_STACK_SIZE &&
         walk.outermost_stack_pointer - sample->stack.start > USUAL_STACK_SIZE / 2) ||
        (ending == WALK_LEFT_COPY && sample->past_copy == STACK_BEYOND_COPY))
        stack_tops_note_depth(resolver->setup.stack_tops, sample->header.tid,
                              sample->header.time_ns);
    if (sample->user_state != USER_NATIVE)
        return STACK_FOREIGN_ABI;
    if (is_python_cut)
        return STACK_PYTHON_TOO_DEEP;
    if (ending == WALK_LEFT_COPY && sample->past_copy)
        return sample->past_copy;
    if (ending == WALK_LEFT_COPY && !sample->stack_trimmed)
        stack_holes_fill(&resolver->stack_holes, sample->header.tid,
                         sample_user_stack(sample, NULL), walk.missed);
    return (enum stack_ending)ending;
}

// `thread` is NULL for an outsider.
static struct unwound_stack unwind(struct resolver *resolver, const struct thread *thread,
                                   const struct sample_message *sample)
{
    struct unwound_stack result = {0};
    resolver->frames.count = 0;
    unsigned traits = kernel_stack_append(&resolver->kernel_frames, sample, &resolver->frames);
    result.interrupts_off = traits & KERNEL_WAS_MASKED;
    // A softirq that runs on an idle CPU is work all the same. In a container, the processes
    // outside it have pid 0 too, but they have user registers.
    if (sample->header.kind == MESSAGE_SAMPLE && !sample->header.pid &&
        sample->user_state == USER_NONE && !(traits & KERNEL_INTERRUPTED)) {
        result = (struct unwound_stack){.idle = true};
        resolver->frames.count = 0;
        vector_push(&resolver->frames, kernel_idle_frame(&resolver->kernel_frames));
    } else if (sample->kernel_stack_cut) {
        // Joining it to the user's stack would show a call that never happened.
        result.ending = STACK_TOO_DEEP;
    } else if (!thread) {
        result.ending = sample->user_state == USER_NONE ? STACK_COMPLETE : STACK_NOT_RECORDED;
    } else if (has_user_stack(thread, sample, traits)) {
        result.ending = add_user_frames(resolver, thread->process, sample, &result.stack);
    }
    if (sample->is_spare && (result.ending == STACK_BEYOND_COPY || !sample->stack.size))
        result.ending = STACK_COPY_LOST;
    result.stack = stack_tree_extend(&resolver->stacks, result.stack, &resolver->frames);
    return result;
}

static void write_sample(struct resolver *resolver, const struct sample_message *sample)
{
    const struct thread *thread = live_tasks_thread(&resolver->tasks, &sample->header);
    struct unwound_stack unwound = unwind(resolver, thread, sample);
    struct trace_sample row = {.time_ns = sample->header.time_ns,
                               .source = sample->source,
                               .period = sample->period,
                               .thread = thread->row.id,
                               .cpu = sample->header.cpu,
                               .mode = unwound.idle ? MODE_IDLE : sample->mode,
                               .stack = unwound.stack,
                               .ending = unwound.ending};
    uint64_t repeats = sample->repeats + (unwound.interrupts_off ? sample->skipped_ticks : 0);
    for (uint64_t i = 0; i <= repeats; i++)
        trace_write(resolver->setup.writer, TRACE_SAMPLES, &row);
    if (repeats)
        *resolver->setup.repeated_samples += repeats;
}

static void keep_stack(struct resolver *resolver, const struct sample_message *sample)
{
    const struct thread *thread =
        sample->of_outsider ? NULL : live_tasks_thread(&resolver->tasks, &sample->header);
    struct unwound_stack unwound = unwind(resolver, thread, sample);
    *vector_slot(&resolver->kept_stacks, sample->header.stack_slot) = unwound;
}

static void end_event_block(struct resolver *resolver)
{
    struct trace_event_block block = event_encoder_take(&resolver->events);
    if (block.count)
        trace_write(resolver->setup.writer, TRACE_EVENT_BLOCKS, &block);
}

static void write_event(struct resolver *resolver, const struct event_message *event)
{
    const struct message *header = &event->header;
    struct event_context context = {header->time_ns,
                                    (uint32_t)live_tasks_thread(&resolver->tasks, header)->row.id,
                                    minimum(header->cpu, (uint32_t)EVENT_NO_CPU)};
    if (header->stack_slot) {
        const struct unwound_stack *kept = vector_slot(&resolver->kept_stacks, header->stack_slot);
        context.stack = kept->stack;
        context.ending = kept->ending;
    }
    if (!event_encoder_accepts(&resolver->events, context.time_ns))
        end_event_block(resolver);
    event_encoder_add(&resolver->events, &event->layout, &context, event->values);
}

static void write_pmc_interval(struct resolver *resolver,
                               const struct pmc_interval_message *message)
{
    const struct message *header = &message->header;
    struct trace_pmc_interval row = message->row;
    // These two are made up on first use, and never replaced.
    bool is_nameless = !header->pid || header->pid == UINT32_MAX;
    if (row.kind == PMC_EXACT)
        row.thread =
            (is_nameless ? live_tasks_thread : live_tasks_past_thread)(&resolver->tasks, header)
                ->row.id;
    trace_write(resolver->setup.writer, TRACE_PMC_INTERVALS, &row);
}

static void write_row(struct resolver *resolver, const struct row_message *message)
{
    if (message->table == TRACE_CHECKPOINTS)
        end_event_block(resolver);
    union trace_row row = message->row;
    if (message->of_thread)
        *(message->table == TRACE_INCIDENTS ? &row.incident.thread : &row.event_block.thread) =
            live_tasks_past_thread(&resolver->tasks, &message->header)->row.id;
    trace_write(resolver->setup.writer, message->table, &row);
}

static void flush(struct resolver *resolver)
{
    vector_for_each (generated, &resolver->tasks.generated)
        generated_code_catch_up(*generated, &resolver->definitions);
    end_event_block(resolver);
    trace_writer_flush(resolver->setup.writer);
    resolver->trace_size = trace_writer_size(resolver->setup.writer);
    if (resolver->setup.circular)
        retention_sweep(&resolver->retention);
}

static void start_generation(struct resolver *resolver, uint64_t now_ns)
{
    end_event_block(resolver);
    AUTO_VECTOR struct id_vector carried = {0};
    vector_for_each (kept, &resolver->kept_stacks)
        vector_push(&carried, kept->stack);
    retention_start_generation(&resolver->retention, now_ns, &carried);
    for (size_t slot = 0; slot < carried.count; slot++)
        resolver->kept_stacks.items[slot].stack = carried.items[slot];
}

static void handle(struct resolver *resolver, const struct message *message)
{
    switch (message->kind) {
    case MESSAGE_SAMPLE:
        write_sample(resolver, (const struct sample_message *)message);
        break;
    case MESSAGE_STACK:
        keep_stack(resolver, (const struct sample_message *)message);
        break;
    case MESSAGE_TASK_STARTED:
    case MESSAGE_TASK_RENAMED:
    case MESSAGE_TASK_EXITED:
    case MESSAGE_PROCESS_DESCRIBED:
    case MESSAGE_MAPPED:
    case MESSAGE_JITDUMP:
        live_tasks_apply(&resolver->tasks, message);
        break;
    case MESSAGE_MODULE_LOADED:
        kernel_frames_add_module(&resolver->kernel_frames,
                                 (const struct module_loaded_message *)message);
        break;
    case MESSAGE_KERNEL_CODE:
        kernel_frames_change(&resolver->kernel_frames, (const struct kernel_code_message *)message);
        break;
    case MESSAGE_HANDLER:
        define_handler(&resolver->handlers, &resolver->kernel_frames,
                       (const struct handler_message *)message);
        break;
    case MESSAGE_EVENT:
        write_event(resolver, (const struct event_message *)message);
        break;
    case MESSAGE_ROW:
        write_row(resolver, (const struct row_message *)message);
        break;
    case MESSAGE_COUNTER_VALUES: {
        const struct counter_values_message *values =
            (const struct counter_values_message *)message;
        for (size_t i = 0; i < values->count; i++)
            trace_write(resolver->setup.writer, TRACE_COUNTER_VALUES, &values->rows[i]);
        break;
    }
    case MESSAGE_PMC_INTERVAL:
        write_pmc_interval(resolver, (const struct pmc_interval_message *)message);
        break;
    case MESSAGE_FLUSH:
        flush(resolver);
        break;
    case MESSAGE_CALL: {
        const struct call_message *call = (const struct call_message *)message;
        call->function(call->context);
        break;
    }
    }
}

static void *run(void *argument)
{
    struct resolver *resolver = argument;
    if (resolver->setup.expect_kernel)
        kernel_code_load(&resolver->kernel_frames.code);
    for (const struct message *message; (message = queue_take(resolver->setup.queue));) {
        if (resolver->unwinders && queue_new_block(resolver->setup.queue).size)
            unwinders_walk_ahead(resolver->unwinders, queue_new_block(resolver->setup.queue));
        handle(resolver, message);
        // The time of other messages may be long past.
        bool is_timely = message->kind == MESSAGE_SAMPLE || message->kind == MESSAGE_STACK ||
                         message->kind == MESSAGE_FLUSH;
        if (resolver->setup.circular && is_timely &&
            retention_generation_is_full(&resolver->retention))
            start_generation(resolver, message->time_ns);
        if (trace_writer_failure(resolver->setup.writer))
            resolver->cannot_write = true;
    }
    vector_for_each (generated, &resolver->tasks.generated)
        generated_code_close(*generated, &resolver->definitions);
    end_event_block(resolver);
    return NULL;
}

static void end_pool(struct resolver *resolver)
{
    trace_writer_compress_with(resolver->setup.writer, NULL);
    unwinders_destroyp(&resolver->unwinders);
    thread_pool_destroyp(&resolver->pool);
}

struct error *resolver_create(struct resolver_setup setup, struct resolver **ret)
{
    AUTO_FREE struct resolver *resolver = allocate(1, sizeof(*resolver));
    resolver->setup = setup;
    resolver->definitions.writer = resolver->stacks.writer = setup.writer;
    resolver->definitions.circular = setup.circular;
    resolver->retention =
        (struct retention){&resolver->definitions, &resolver->tasks,    &resolver->kernel_frames,
                           &resolver->user_frames, &resolver->handlers, &resolver->stacks};
    resolver->architecture = architecture_native();
    resolver->kernel_frames.definitions = &resolver->definitions;
    live_tasks_init(&resolver->tasks, &resolver->definitions);
    if (setup.workers > 1) {
        TRY(thread_pool_create(setup.workers, "unwinder", &resolver->pool));
        resolver->unwinders =
            unwinders_create(resolver->pool, &resolver->tasks.tasks, &resolver->stacks);
        trace_writer_compress_with(setup.writer, resolver->pool);
    }
    int failure = pthread_create(&resolver->thread, NULL, run, resolver);
    if (failure) {
        end_pool(resolver);
        return error_system(failure, "cannot start a thread");
    }
    pthread_setname_np(resolver->thread, "kerntide-stacks");
    *ret = take_pointer(resolver);
    return NULL;
}

void resolver_destroy(struct resolver *resolver)
{
    queue_close(resolver->setup.queue);
    pthread_join(resolver->thread, NULL);
    end_pool(resolver);
    live_tasks_deinit(&resolver->tasks);
    kernel_frames_deinit(&resolver->kernel_frames);
    defined_handlers_deinit(&resolver->handlers);
    user_frames_deinit(&resolver->user_frames);
    event_encoder_deinit(&resolver->events);
    stack_tree_deinit(&resolver->stacks);
    definitions_deinit(&resolver->definitions);
    vector_deinit(&resolver->kept_stacks);
    vector_deinit(&resolver->walked);
    vector_deinit(&resolver->frames);
    free(resolver);
}

uint64_t resolver_trace_size(const struct resolver *resolver)
{
    return resolver->trace_size;
}

bool resolver_cannot_write(const struct resolver *resolver)
{
    return resolver->cannot_write;
}
