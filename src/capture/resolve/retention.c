#include "capture/resolve/retention.h"

#include "base/numbers.h"
#include "trace_writer/circular/generation_merger.h"

// Each generation repeats the stacks that recur, so a larger ring gets larger ones.
#define MIN_GENERATION_SIZE (4 * MIB)
#define GENERATION_FRACTION 8
// About what each takes in the resolver's tables.
#define STACK_SIZE 16
#define FRAME_SIZE 64
#define FUNCTION_SIZE 128
#define MODULE_SIZE 256
#define THREAD_SIZE 256

// Threads that have ended take as much again as the ring at most, or else it holds less time.
#define MIN_ENDED_THREADS UINT64_C(16384)
// How long a thread keeps its id once the ring has nothing left of it. Its events may come late,
// and a follower holds some back to put them in order.
#define TASK_MEMORY_NS (5 * NS_PER_SECOND)

// This many binaries with samples stay open after their last process, since a save reads their
// lines, and their paths may be gone by then. As many others do, which may well run again.
#define IDLE_FILES 64
#define OBJECTS_BETWEEN_SWEEPS 16

static uint64_t generation_size(const struct retention *retention)
{
    const struct definitions *definitions = retention->definitions;
    return (uint64_t)retention->stacks->count * STACK_SIZE +
           (uint64_t)definitions->frame_count * FRAME_SIZE +
           (definitions->function_count + definitions->replaced_symbols) * FUNCTION_SIZE +
           (uint64_t)definitions->module_count * MODULE_SIZE;
}

bool retention_generation_is_full(const struct retention *retention)
{
    uint64_t share = circular_size(retention->definitions->circular) / GENERATION_FRACTION;
    return generation_size(retention) >
           2 * retention->first_size + maximum(share, MIN_GENERATION_SIZE);
}

static void forget_ids_of_file(struct mapped_file *file)
{
    file->had_samples |= file->module;
    file->module = 0;
    rule_cache_clear_tags(&file->code.rules);
}

static void forget_user_ids(struct retention *retention, uint64_t now_ns)
{
    struct live_tasks *live = retention->tasks;
    user_frames_deinit(retention->user_frames);
    *retention->user_frames = (struct user_frames){0};
    vector_for_each (file, &live->files)
        forget_ids_of_file(*file);
    vector_for_each (generated, &live->generated)
        generated_code_end_generation(*generated, now_ns,
                                      circular_overwritten_ns(retention->definitions->circular));
    // The walks that were made ahead have the old ids, and this has them repeated.
    vector_for_each (process, &live->tasks.processes)
        tasks_note_mappings(&live->tasks, *process);
}

// They are the first rows of the new generation, whose other ids follow theirs.
static void carry_stacks(struct retention *retention, struct id_vector *carried)
{
    struct definitions *definitions = retention->definitions;
    CLEANUP(generation_merger_deinit) struct generation_merger merger = {retention->stacks};
    if (carried->count)
        generation_merger_open(&merger, circular_last_generation(definitions->circular));
    vector_for_each (stack, carried)
        *stack = generation_merger_copy(&merger, *stack);
    for (uint32_t id = 1; id < merger.module_keys.count; id++)
        circular_key_module(definitions->circular, id, merger.module_keys.items[id]);
    definitions_deinit(definitions);
    *definitions = (struct definitions){
        definitions->writer, definitions->circular, (uint32_t)merger.modules.count,
        (uint32_t)merger.functions.count, (uint32_t)merger.frames.count};
}

void retention_start_generation(struct retention *retention, uint64_t now_ns,
                                struct id_vector *carried)
{
    const struct definitions *definitions = retention->definitions;
    trace_writer_end_generation(
        definitions->writer,
        (struct stack_id_counts){definitions->module_count, definitions->function_count,
                                 definitions->frame_count, retention->stacks->count});
    stack_tree_clear(retention->stacks);
    carry_stacks(retention, carried);
    forget_user_ids(retention, now_ns);
    kernel_frames_start_generation(retention->kernel_frames);
    redefine_handlers(retention->handlers, retention->kernel_frames);
    retention->first_size = generation_size(retention);
}

static void forget_tasks(struct tasks *tasks, struct circular *circular)
{
    size_t most = maximum(circular_size(circular) / THREAD_SIZE, MIN_ENDED_THREADS);
    circular_drop_before(circular, tasks_start_of_latest(tasks, most));
    uint64_t overwritten_ns = circular_overwritten_ns(circular);
    tasks_forget(tasks, overwritten_ns - minimum(overwritten_ns, TASK_MEMORY_NS));
}

static void mark_generated(struct generated_code *generated)
{
    for (; generated && !generated->is_needed; generated = generated->parent)
        generated->is_needed = true;
}

static void mark_mapped(struct live_tasks *live, uint64_t sweep)
{
    vector_for_each (generated, &live->generated)
        (*generated)->is_needed = false;
    vector_for_each (item, &live->tasks.processes) {
        struct process *process = *item;
        struct generated_code *own = process->generated_code;
        if (own && own->closed && !process->address_space.count)
            process->generated_code = NULL;
        mark_generated(process->generated_code);
        vector_for_each (mapping, &process->address_space) {
            if (((const struct code_object *)mapping->object)->generated)
                mark_generated(mapping->object);
            else
                ((struct mapped_file *)mapping->object)->last_use = sweep;
        }
    }
}

static int latest_first(const void *a, const void *b)
{
    return three_way((*(struct mapped_file *const *)b)->last_use,
                     (*(struct mapped_file *const *)a)->last_use);
}

// False if it has been let go, after which the draining thread may close it at any moment.
static bool keep_file(struct mapped_file *file, uint64_t sweep, size_t idle_counts[2])
{
    if (file->last_use == sweep || idle_counts[file->module || file->had_samples]++ < IDLE_FILES)
        return true;
    forget_ids_of_file(file);
    uint64_t holds = file->taken_holds;
    file->taken_holds = 0;
    file->holds -= holds;
    return false;
}

static void release_code(struct retention *retention)
{
    struct live_tasks *live = retention->tasks;
    if (live->files.count + live->generated.count <
        retention->swept_objects + OBJECTS_BETWEEN_SWEEPS)
        return;
    uint64_t sweep = ++live->file_uses;
    mark_mapped(live, sweep);
    vector_retain(code, &live->generated,
                  (*code)->is_needed || (generated_code_destroy(*code), false));
    vector_sort(&live->files, latest_first);
    size_t idle_counts[2] = {0};
    vector_retain(file, &live->files, keep_file(*file, sweep, idle_counts));
    retention->swept_objects = live->files.count + live->generated.count;
}

void retention_sweep(struct retention *retention)
{
    forget_tasks(&retention->tasks->tasks, retention->definitions->circular);
    release_code(retention);
}
