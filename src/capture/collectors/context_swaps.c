#include "capture/collectors/context_swaps.h"

#include "capture/events.h"
#include "os/file.h"
#include "system/perf_access.h"

static struct marked_thread *find_marked(const struct context_swaps *swaps, uint32_t tid)
{
    vector_for_each (thread, &swaps->marked)
        if (thread->tid == tid)
            return thread;
    return NULL;
}

static void notify(void *context, const struct task_change *change)
{
    struct context_swaps *swaps = context;
    if (change->kind != TASK_EXITED)
        return;
    struct marked_thread *ended = find_marked(swaps, change->origin.tid);
    if (ended) {
        cleanup_descriptor(&ended->fd);
        *ended = swaps->marked.items[--swaps->marked.count];
    }
    uint32_t parent = task_table_recall(swaps->tasks, change->origin.tid)->parent_tid;
    if (task_table_find(swaps->tasks, parent) && !find_marked(swaps, parent))
        vector_push(&swaps->marked,
                    {parent, perf_event_open(&swaps->marker, (pid_t)parent, ANY_CPU)});
}

void context_swaps_prevent(struct context_swaps *swaps, struct task_table *tasks,
                           struct perf_event_attr attributes)
{
    if (swaps->tasks)
        return;
    swaps->tasks = tasks;
    swaps->marker = attributes;
    swaps->marker.disabled = true;
    vector_push(&tasks->observers, {notify, swaps});
}

void context_swaps_deinit(struct context_swaps *swaps)
{
    vector_for_each (thread, &swaps->marked)
        cleanup_descriptor(&thread->fd);
    vector_deinit(&swaps->marked);
}
