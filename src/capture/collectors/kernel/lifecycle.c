// Processes, threads and images as they come and go. The task table reports all of these except an
// image's unload.
#include "base/range_map.h"
#include "base/string_pool.h"
#include "capture/collectors/kernel/tracer.h"
#include "capture/task_slots.h"

struct lifecycle {
    struct tracer tracer;
    bool processes, threads, images;
    struct task_slots by_pid;
    VECTOR(struct range_map) loaded; // To paths, or to NULL where one was unloaded.
    struct string_pool paths;
};

static struct range_map *images_of(struct lifecycle *collector, uint32_t pid)
{
    return vector_slot(&collector->loaded, task_slot(&collector->by_pid, pid));
}

static void announce_start(struct lifecycle *collector, const struct task_change *change,
                           uint32_t parent_pid)
{
    struct event_value values[] = {event_text(change->name), event_number(parent_pid),
                                   event_number(change->existing)};
    if (collector->processes && change->of_process)
        tracer_emit(&collector->tracer, change->origin, &process_start_event, values);
    values[1] = event_number(change->parent_tid);
    if (collector->threads)
        tracer_emit(&collector->tracer, change->origin, &thread_start_event, values);
}

static void keep_paths(void *state)
{
    struct lifecycle *collector = state;
    vector_for_each (images, &collector->loaded) {
        vector_for_each (image, images) {
            const char *path = image->object;
            string_pool_keep(&collector->paths, &path);
            image->object = (void *)path;
        }
    }
}

static void load_image(struct lifecycle *collector, const struct task_change *change)
{
    const struct executable_mapping *mapping = change->mapping;
    // Generated code has no file, and perf calls it //anon.
    if (mapping->path[0] != '/' || mapping->path[1] == '/')
        return;
    string_pool_sweep(&collector->paths, keep_paths, collector);
    const char *path = string_pool_intern(&collector->paths, mapping->path);
    range_map_insert(
        images_of(collector, change->origin.pid),
        (struct range){mapping->start, mapping->start + mapping->size, 0, (void *)path});
    struct event_value values[] = {event_text(path), event_number(mapping->start),
                                   event_number(mapping->size), event_number(change->existing)};
    tracer_emit(&collector->tracer, change->origin, &image_load_event, values);
}

static void follow_images(struct lifecycle *collector, const struct task_change *change)
{
    if (change->kind == TASK_MAPPED) {
        load_image(collector, change);
    } else if (change->kind == TASK_STARTED && change->of_process && !change->existing) {
        struct range_map parents = *images_of(collector, change->parent_pid);
        range_map_assign(images_of(collector, change->origin.pid), &parents);
    } else if (change->kind == TASK_EXECUTED || change->of_process) {
        struct range_map *images = images_of(collector, change->origin.pid);
        vector_deinit(images);
        task_slot_release(&collector->by_pid, change->origin.pid);
    }
}

static void notify(void *state, const struct task_change *change)
{
    struct lifecycle *collector = state;
    struct tracer *tracer = &collector->tracer;
    struct event_value name = event_text(change->name);
    // A command was forked before the recording began, and is first seen at its exec.
    if (change->kind == TASK_STARTED)
        announce_start(collector, change, change->parent_pid);
    if (change->kind == TASK_EXECUTED && change->of_process)
        announce_start(collector, change, (uint32_t)getpid());
    if (change->kind == TASK_EXECUTED && collector->processes)
        tracer_emit(tracer, change->origin, &process_exec_event, &name);
    if (change->kind == TASK_RENAMED && collector->threads)
        tracer_emit(tracer, change->origin, &thread_rename_event, &name);
    if (change->kind == TASK_EXITED && collector->threads)
        tracer_emit(tracer, change->origin, &thread_exit_event, &name);
    if (change->kind == TASK_EXITED && collector->processes && change->of_process)
        tracer_emit(tracer, change->origin, &process_exit_event, &name);
    if (collector->images)
        follow_images(collector, change);
}

static void take_unmapping(void *state, const struct kernel_record *record)
{
    struct lifecycle *collector = state;
    uint64_t start = record_number(record, 0), size = record_number(record, 1);
    size += -size % (uint64_t)getpagesize();
    vector_for_each (image, images_of(collector, record->origin.pid)) {
        if (!image->object || image->start < start || image->end - start > size)
            continue;
        struct event_value values[] = {event_text(image->object), event_number(image->start),
                                       event_number(image->end - image->start)};
        tracer_emit(&collector->tracer, record->origin, &image_unload_event, values);
        image->object = NULL;
    }
}

static void close_lifecycle(void *state)
{
    struct lifecycle *collector = state;
    tracer_close(&collector->tracer);
    task_slots_deinit(&collector->by_pid);
    vector_for_each (images, &collector->loaded)
        vector_deinit(images);
    vector_deinit(&collector->loaded);
    string_pool_deinit(&collector->paths);
}

struct error *lifecycle_open(struct collectors *collectors, struct stream_set *streams)
{
    struct lifecycle *collector = collectors_add(collectors, struct lifecycle,
                                                 .start = tracer_start, .close = close_lifecycle);
    bool stacks;
    TRY(tracer_check_group(streams, GROUP_PROCESS, &collector->processes, &stacks));
    TRY(tracer_check_group(streams, GROUP_THREAD, &collector->threads, &stacks));
    TRY(tracer_check_group(streams, GROUP_IMAGE, &collector->images, &stacks));
    vector_push(&streams->tasks->observers, {notify, collector});
    bool sees_unloads = collector->images && succeeds(tracepoints_check_access());
    TRY(sees_unloads ? tracer_open(&collector->tracer, streams, false)
                     : tracer_open_without_rings(&collector->tracer, streams));
    return tracer_subscribe(
        &collector->tracer,
        (struct subscription){"syscalls:sys_enter_munmap", take_unmapping, {"addr", "len"}});
}
