#include "capture/resolve/unwinders.h"

#include "base/memory.h"
#include "capture/python/splice.h"

#define CACHE_LINE_PAIR 128
// A stack seldom has more new addresses than its leaf and one call.
#define LEARNING_ROUNDS 3
// How many samples ahead of the resolver their place in the tree of stacks is fetched.
#define PREFETCH_DISTANCE 8

struct early_walk {
    const struct sample_message *sample;
    uint64_t mappings_version; // 0 if the stack could not be walked.
    struct user_walk walk;     // Its frames start at `first_frame` in the workspace of `member`.
    unsigned member;
    uint32_t first_new_frame; // The frame that `walk.known_stack` lacks as a child, or 0.
    size_t first_frame;
};

// A walk that ended at an address whose rule is yet to be worked out.
struct stopped_walk {
    size_t walk;
    struct walked_frame frame;
};

struct workspace {
    struct walked_frames walked, kept;
    VECTOR(struct stopped_walk) stopped;
    char apart[CACHE_LINE_PAIR]; // Avoids false sharing with the next thread's.
};

struct unwinders {
    const struct tasks *tasks;
    const struct stack_tree *stacks;
    struct thread_pool *pool;
    VECTOR(struct workspace) workspaces;
    VECTOR(struct early_walk) walks;
    VECTOR(size_t) resumed; // Indexes into `walks`.
    size_t next_walk;
};

struct unwinders *unwinders_create(struct thread_pool *pool, const struct tasks *tasks,
                                   const struct stack_tree *stacks)
{
    struct unwinders *unwinders = allocate(1, sizeof(*unwinders));
    *unwinders = (struct unwinders){tasks, stacks, pool};
    vector_slot(&unwinders->workspaces, thread_pool_size(pool) - 1);
    return unwinders;
}

void unwinders_destroy(struct unwinders *unwinders)
{
    vector_for_each (workspace, &unwinders->workspaces) {
        vector_deinit(&workspace->walked);
        vector_deinit(&workspace->kept);
        vector_deinit(&workspace->stopped);
    }
    vector_deinit(&unwinders->workspaces);
    vector_deinit(&unwinders->walks);
    vector_deinit(&unwinders->resumed);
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
    if (!process)
        return;
    if (!unwind_walk_known(architecture_native(), &process->address_space, sample->registers,
                           sample_user_stack(sample, &walk->missed), &workspace->walked,
                           &walk->ending)) {
        if (walk->ending == WALK_RULE_NOT_LEARNT)
            vector_push(&workspace->stopped, {item, *vector_last(&workspace->walked)});
        return;
    }
    walk->is_of_coroutine = vector_last(&workspace->walked)->starts_coroutine;
    walk->outermost_stack_pointer = vector_last(&workspace->walked)->stack_pointer;
    if (!python_records_of(sample).size)
        walk->known_stack = take_known_frames(unwinders->stacks, &workspace->walked);
    walk->frame_count = workspace->walked.count;
    early->mappings_version = process->mappings_version;
    early->member = member;
    early->first_new_frame = walk->frame_count ? vector_last(&workspace->walked)->tag : 0;
    early->first_frame = workspace->kept.count;
    vector_for_each (frame, &workspace->walked)
        vector_push(&workspace->kept, *frame);
}

static void resume_one(void *context, unsigned member, size_t item)
{
    walk_one(context, member, ((struct unwinders *)context)->resumed.items[item]);
}

// A binary is for one thread at a time, so the calling thread works out the rules.
static void learn_and_resume(struct unwinders *unwinders)
{
    unwinders->resumed.count = 0;
    vector_for_each (workspace, &unwinders->workspaces) {
        vector_for_each (stopped, &workspace->stopped) {
            rule_cache_find(&stopped->frame.object->rules, stopped->frame.site_address,
                            stopped->frame.in_call);
            vector_push(&unwinders->resumed, stopped->walk);
        }
        workspace->stopped.count = 0;
    }
    thread_pool_run(unwinders->pool, unwinders->resumed.count, ITEM_TAKES_MICROSECONDS, resume_one,
                    unwinders);
}

void unwinders_walk_ahead(struct unwinders *unwinders, struct bytes block)
{
    unwinders->walks.count = unwinders->next_walk = 0;
    vector_for_each (workspace, &unwinders->workspaces)
        workspace->kept.count = workspace->stopped.count = 0;
    for (size_t offset = 0; offset < block.size;) {
        const struct message *message = (const struct message *)(block.data + offset);
        const struct sample_message *sample = (const struct sample_message *)message;
        if ((message->kind == MESSAGE_SAMPLE || message->kind == MESSAGE_STACK) &&
            sample->stack.size)
            vector_push(&unwinders->walks, {sample});
        offset += message->size;
    }
    thread_pool_run(unwinders->pool, unwinders->walks.count, ITEM_TAKES_MICROSECONDS, walk_one,
                    unwinders);
    for (unsigned round = 0; round < LEARNING_ROUNDS; round++)
        learn_and_resume(unwinders);
}

static const struct walked_frame *frames_of(const struct unwinders *unwinders,
                                            const struct early_walk *early)
{
    return &unwinders->workspaces.items[early->member].kept.items[early->first_frame];
}

static void prefetch(const struct unwinders *unwinders, const struct early_walk *early)
{
    __builtin_prefetch(early + PREFETCH_DISTANCE);
    if (!early->walk.frame_count)
        return;
    __builtin_prefetch(frames_of(unwinders, early));
    stack_tree_prefetch(unwinders->stacks, early->walk.known_stack, early->first_new_frame);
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
        if (unwinders->next_walk + PREFETCH_DISTANCE < unwinders->walks.count)
            prefetch(unwinders, early + PREFETCH_DISTANCE);
        *ret = early->walk;
        if (ret->frame_count)
            ret->frames = frames_of(unwinders, early);
        return true;
    }
    return false;
}
