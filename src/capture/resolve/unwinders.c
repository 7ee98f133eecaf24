#include "capture/resolve/unwinders.h"

#include "base/memory.h"
#include "capture/thread_pool.h"

#define CACHE_LINE_PAIR 128

struct early_walk {
    const struct sample_message *sample;
    uint64_t mappings_version; // 0 if it could not be walked.
    struct user_walk walk;     // Its frames are from `first_frame` on in those that `member` kept.
    unsigned member;
    size_t first_frame;
};

struct workspace {
    struct walked_frames walked, kept;
    char apart[CACHE_LINE_PAIR]; // From the next thread's.
};

struct unwinders {
    const struct tasks *tasks;
    const struct stack_tree *stacks;
    struct thread_pool *pool;
    VECTOR(struct workspace) workspaces;
    VECTOR(struct early_walk) walks;
    size_t next_walk;
};

struct error *unwinders_create(unsigned count, const struct tasks *tasks,
                               const struct stack_tree *stacks, struct unwinders **ret)
{
    AUTO_FREE struct unwinders *unwinders = allocate(1, sizeof(*unwinders));
    *unwinders = (struct unwinders){tasks, stacks};
    TRY(thread_pool_create(count, "unwinder", &unwinders->pool));
    vector_slot(&unwinders->workspaces, count - 1);
    *ret = take_pointer(unwinders);
    return NULL;
}

void unwinders_destroy(struct unwinders *unwinders)
{
    thread_pool_destroy(unwinders->pool);
    vector_for_each (workspace, &unwinders->workspaces) {
        vector_deinit(&workspace->walked);
        vector_deinit(&workspace->kept);
    }
    vector_deinit(&unwinders->workspaces);
    vector_deinit(&unwinders->walks);
    free(unwinders);
}

// Follows the frames down the tree from the root, and leaves those that it does not have yet.
static uint32_t take_known_frames(const struct stack_tree *stacks, struct walked_frames *frames)
{
    uint32_t stack = 0;
    for (; frames->count && vector_last(frames)->tag; frames->count--) {
        uint32_t child = stack_tree_find(stacks, stack, vector_last(frames)->tag);
        if (!child)
            break;
        stack = child;
    }
    return stack;
}

static void walk_one(void *context, unsigned member, size_t item)
{
    struct unwinders *unwinders = context;
    struct early_walk *early = &unwinders->walks.items[item];
    struct workspace *workspace = &unwinders->workspaces.items[member];
    const struct sample_message *sample = early->sample;
    const struct process *process = tasks_process_of(unwinders->tasks, sample->header.pid);
    struct user_walk *walk = &early->walk;
    if (!process || !unwind_walk_known(architecture_native(), &process->address_space,
                                       sample->registers, sample_user_stack(sample, &walk->missed),
                                       &workspace->walked, &walk->ending))
        return;
    walk->is_of_coroutine = vector_last(&workspace->walked)->starts_coroutine;
    walk->outermost_stack_pointer = vector_last(&workspace->walked)->stack_pointer;
    walk->known_stack = take_known_frames(unwinders->stacks, &workspace->walked);
    walk->frame_count = workspace->walked.count;
    early->mappings_version = process->mappings_version;
    early->member = member;
    early->first_frame = workspace->kept.count;
    vector_for_each (frame, &workspace->walked)
        vector_push(&workspace->kept, *frame);
}

void unwinders_walk_ahead(struct unwinders *unwinders, struct bytes block)
{
    unwinders->walks.count = unwinders->next_walk = 0;
    vector_for_each (workspace, &unwinders->workspaces)
        workspace->kept.count = 0;
    for (size_t offset = 0; offset < block.size;) {
        const struct message *message = (const struct message *)(block.data + offset);
        const struct sample_message *sample = (const struct sample_message *)message;
        if ((message->kind == MESSAGE_SAMPLE || message->kind == MESSAGE_STACK) &&
            sample->stack.size)
            vector_push(&unwinders->walks, {sample});
        offset += message->size;
    }
    thread_pool_run(unwinders->pool, unwinders->walks.count, walk_one, unwinders);
}

bool unwinders_take(struct unwinders *unwinders, const struct sample_message *sample,
                    const struct process *process, struct user_walk *ret)
{
    for (; unwinders->next_walk < unwinders->walks.count; unwinders->next_walk++) {
        const struct early_walk *early = &unwinders->walks.items[unwinders->next_walk];
        if (early->sample < sample)
            continue;
        if (early->sample > sample || !early->mappings_version ||
            early->mappings_version != process->mappings_version)
            return false;
        *ret = early->walk;
        if (ret->frame_count)
            ret->frames =
                &unwinders->workspaces.items[early->member].kept.items[early->first_frame];
        return true;
    }
    return false;
}
