#include "capture/collectors/kernel/path_probe.h"

#include <sys/ioctl.h>

#include "capture/collectors/kernel/path_record.h"
#include "system/bpf/bpf.h"
#include "system/system_calls.h"

// The build makes these of path_probe.bpf.c.
extern const uint8_t path_probe_object[];
extern const size_t path_probe_object_size;

static struct error *put(const struct path_probe *probe, const char *map, uint32_t key,
                         const void *value)
{
    return bpf_check_result(bpf_map_put(bpf_programs_map(probe->programs, map), key, value));
}

static struct error *attach(struct path_probe *probe, struct tracer *tracer, const char *name,
                            const char *program)
{
    const struct tep_event *tracepoint = tracepoints_find_named(tracer->tracepoints, name);
    if (!tracepoint)
        return error_failure("this kernel has no tracepoint %s; use a newer one", name);
    int fd = bpf_open_tracepoint_holder(tracepoint_id(tracepoint));
    TRY(bpf_check_result(fd));
    vector_push(&probe->holders, fd);
    return bpf_check_result(
        ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_programs_find(probe->programs, program)));
}

static struct error *follow_target(struct path_probe *probe, struct tracer *tracer)
{
    const struct recording_scope *scope = tracer->stream.scope;
    struct path_settings settings = {
        .calls = {[CALL_OPENAT] = system_call_number("openat"),
                  [CALL_OPENAT2] = system_call_number("openat2"),
                  [CALL_OPEN] = system_call_number("open"),
                  [CALL_CREAT] = system_call_number("creat")},
        // In a container, our pids are not those that a program sees. A group gains processes
        // without a fork.
        .probes_everyone = scope->plan->whole_system || scope->target->follows_cgroup ||
                           tracer->stream.tasks->in_namespace,
    };
    TRY(put(probe, "settings", 0, &settings));
    TRY(bpf_programs_run(probe->programs, "learn_root"));
    if (settings.probes_everyone)
        return NULL;
    vector_for_each (thread, &scope->target->threads)
        TRY(put(probe, "processes", (uint32_t)thread->pid, &(uint64_t){0}));
    return attach(probe, tracer, "task:task_newtask", "follow_fork");
}

struct error *path_probe_open(struct path_probe *probe, struct tracer *tracer,
                              record_handler *handle)
{
    struct event_list *events = &tracer->stream.events;
    TRY(bpf_programs_create("path-probe", (struct bytes){path_probe_object, path_probe_object_size},
                            (const char *[]){NULL}, &probe->programs));
    size_t first = events->count;
    TRY(tracer_subscribe(tracer, (struct subscription){.handle = handle,
                                                       .software = PERF_COUNT_SW_BPF_OUTPUT,
                                                       .on_every_thread = true}));
    TRY(events_serve_bpf(
        events, first,
        (struct event_bpf){.outputs_fd = bpf_programs_map(probe->programs, "outputs")}));
    TRY(follow_target(probe, tracer));
    TRY(attach(probe, tracer, "raw_syscalls:sys_exit", "leave_call"));
    return attach(probe, tracer, "raw_syscalls:sys_enter", "enter_call");
}

void path_probe_close(struct path_probe *probe)
{
    vector_for_each (fd, &probe->holders)
        close(*fd);
    vector_deinit(&probe->holders);
    bpf_programs_destroyp(&probe->programs);
}

static void append_name(struct buffer *path, const char *name, size_t length)
{
    buffer_append_text(path, "/");
    buffer_append(path, name, length);
}

static void append_typed(struct buffer *path, const char *typed)
{
    while (*(typed += strspn(typed, "/"))) {
        size_t length = strcspn(typed, "/");
        if (length > 2 || strspn(typed, ".") < length) {
            append_name(path, typed, length);
        } else if (length == 2) {
            const char *start = buffer_text(path), *slash = strrchr(start, '/');
            path->count = slash ? (size_t)(slash - start) : path->count;
        }
        typed += length;
    }
}

void path_probe_read(const struct kernel_record *record, struct buffer *ret_path,
                     bool *ret_closes_on_exec)
{
    struct path_record header;
    memcpy(&header, record->raw.data, sizeof(header));
    *ret_closes_on_exec = header.closes_on_exec;
    const char *names = (const char *)record->raw.data + sizeof(header),
               *typed = names + header.names_size;
    ret_path->count = 0;
    if (*typed != '/' && header.anchor == ANCHOR_NOWHERE) {
        buffer_append_text(ret_path, typed);
        return;
    }
    if (*typed != '/' && header.anchor == ANCHOR_TOO_DEEP)
        buffer_append_text(ret_path, "...");
    for (const char *end = typed; *typed != '/' && end > names;) {
        const char *zero = memrchr(names, 0, (size_t)(end - 1 - names));
        end = zero ? zero + 1 : names;
        append_name(ret_path, end, strlen(end));
    }
    append_typed(ret_path, typed);
    if (!ret_path->count)
        buffer_append_text(ret_path, "/");
}
