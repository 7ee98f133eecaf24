// Processes, threads and images as they come and go. The task table hears of all but an image's
// unload.
#include "base/range_map.h"
#include "base/string_pool.h"
#include "capture/collectors/kernel/tracer.h"

// clang-format off
#define NAME_FIELD {"name", FIELD_TEXT}
#define EXISTING_FIELD {"existing", FIELD_BOOLEAN}
#define IMAGE_FIELDS {"path", FIELD_TEXT}, {"address", FIELD_HEX}, {"size", FIELD_UNSIGNED}
// clang-format on

KERNEL_EVENT(process_start, "process_start", NAME_FIELD, {"parent_pid", FIELD_UNSIGNED},
             EXISTING_FIELD);
KERNEL_EVENT(process_exec, "process_exec", NAME_FIELD);
KERNEL_EVENT(process_exit, "process_exit", NAME_FIELD);
KERNEL_EVENT(thread_start, "thread_start", NAME_FIELD, {"parent_tid", FIELD_UNSIGNED},
             EXISTING_FIELD);
KERNEL_EVENT(thread_rename, "thread_rename", NAME_FIELD);
KERNEL_EVENT(thread_exit, "thread_exit", NAME_FIELD);
KERNEL_EVENT(image_load, "image_load", IMAGE_FIELDS, EXISTING_FIELD);
KERNEL_EVENT(image_unload, "image_unload", IMAGE_FIELDS);

struct lifecycle {
    struct tracer tracer;
    bool processes, threads, images;
    struct id_map by_pid;
    VECTOR(struct range_map) loaded; // To paths, or to NULL where one was unloaded.
    struct string_pool paths;
};

static struct range_map *images_of(struct lifecycle *collector, uint32_t pid)
{
    return vector_slot(&collector->loaded, id_map_number(&collector->by_pid, 0, pid) - 1);
}

static void announce_start(struct lifecycle *collector, const struct task_change *change,
                           uint32_t parent_pid)
{
    struct event_value values[] = {event_text(change->name), event_number(parent_pid),
                                   event_number(change->existing)};
    if (collector->processes && change->of_process)
        tracer_emit(&collector->tracer, change->origin, &process_start, values);
    values[1] = event_number(change->parent_tid);
    if (collector->threads)
        tracer_emit(&collector->tracer, change->origin, &thread_start, values);
}

static void load_image(struct lifecycle *collector, const struct task_change *change)
{
    const struct executable_mapping *mapping = change->mapping;
    // Generated code has no file, and perf calls it //anon.
    if (mapping->path[0] != '/' || mapping->path[1] == '/')
        return;
    const char *path = string_pool_intern(&collector->paths, mapping->path);
    range_map_insert(
        images_of(collector, change->origin.pid),
        (struct range){mapping->start, mapping->start + mapping->size, 0, (void *)path});
    struct event_value values[] = {event_text(path), event_number(mapping->start),
                                   event_number(mapping->size), event_number(change->existing)};
    tracer_emit(&collector->tracer, change->origin, &image_load, values);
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
        tracer_emit(tracer, change->origin, &process_exec, &name);
    if (change->kind == TASK_RENAMED && collector->threads)
        tracer_emit(tracer, change->origin, &thread_rename, &name);
    if (change->kind == TASK_EXITED && collector->threads)
        tracer_emit(tracer, change->origin, &thread_exit, &name);
    if (change->kind == TASK_EXITED && collector->processes && change->of_process)
        tracer_emit(tracer, change->origin, &process_exit, &name);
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
        tracer_emit(&collector->tracer, record->origin, &image_unload, values);
        image->object = NULL;
    }
}

static struct error *check(struct capture *capture, enum kernel_group group, bool *ret)
{
    bool stacks;
    return plan_traces(capture->plan, group) ? tracer_check_group(capture, group, ret, &stacks)
                                             : NULL;
}

static struct error *open_lifecycle(void *state, struct capture *capture)
{
    struct lifecycle *collector = state;
    TRY(check(capture, GROUP_PROCESS, &collector->processes));
    TRY(check(capture, GROUP_THREAD, &collector->threads));
    TRY(check(capture, GROUP_IMAGE, &collector->images));
    vector_push(&capture->tasks->observers, {notify, collector});
    tracer_init(&collector->tracer, capture);
    struct error *refusal = tracepoints_check_access();
    bool sees_unloads = collector->images && !refusal;
    error_destroy(refusal);
    // The stream is opened either way, since that is how dropped events are reported.
    TRY(sees_unloads ? tracer_open(&collector->tracer, capture, false)
                     : stream_open(&collector->tracer.stream, &(struct id_vector){0}, 0));
    return tracer_subscribe(
        &collector->tracer,
        (struct subscription){"syscalls:sys_enter_munmap", take_unmapping, {"addr", "len"}});
}

static bool is_wanted(const struct plan *plan)
{
    return plan_traces(plan, GROUP_PROCESS) || plan_traces(plan, GROUP_THREAD) ||
           plan_traces(plan, GROUP_IMAGE);
}

static void close_lifecycle(void *state)
{
    struct lifecycle *collector = state;
    tracer_close(&collector->tracer);
    id_map_deinit(&collector->by_pid);
    vector_for_each (images, &collector->loaded)
        vector_deinit(images);
    vector_deinit(&collector->loaded);
    string_pool_deinit(&collector->paths);
}

const struct collector_type lifecycle_collector = {
    .state_size = sizeof(struct lifecycle),
    .is_wanted = is_wanted,
    .open = open_lifecycle,
    .start = tracer_start,
    .close = close_lifecycle,
};
