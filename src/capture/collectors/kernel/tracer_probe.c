#include "capture/collectors/kernel/tracer_probe.h"

#include <sys/ioctl.h>

#include "capture/collectors/kernel/probe_settings.h"
#include "system/bpf/bpf.h"

struct error *tracer_probe_put(const struct tracer_probe *probe, const char *map, uint32_t key,
                               const void *value)
{
    return bpf_check_result(bpf_map_put(bpf_programs_map(probe->programs, map), key, value));
}

static struct error *keep(struct tracer_probe *probe, int fd)
{
    TRY(bpf_check_result(fd));
    vector_push(&probe->attachments, fd);
    return NULL;
}

struct error *tracer_probe_attach_raw(struct tracer_probe *probe, const char *event,
                                      const char *program)
{
    return keep(probe, bpf_programs_attach_raw(probe->programs, program, event));
}

struct error *tracer_probe_attach(struct tracer_probe *probe, struct tracer *tracer,
                                  const char *tracepoint, const char *program)
{
    const struct tep_event *found = tracepoints_find_named(tracer->tracepoints, tracepoint);
    if (!found)
        return error_failure("this kernel has no tracepoint %s; use a newer one", tracepoint);
    int fd = bpf_open_tracepoint_holder(tracepoint_id(found));
    TRY(keep(probe, fd));
    return bpf_check_result(
        ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_programs_find(probe->programs, program)));
}

static struct error *follow_target(struct tracer_probe *probe, const struct stream *stream)
{
    const struct recording_scope *scope = stream->scope;
    struct probe_settings settings = {
        // In a container, our pids are not those that a BPF program sees. A control group gains
        // processes without a fork.
        .probes_everyone = scope->plan->whole_system || scope->target->follows_cgroup ||
                           stream->tasks->in_namespace,
        .records_everyone = scope->plan->whole_system,
        .page_size = (uint64_t)getpagesize(),
    };
    TRY(tracer_probe_put(probe, "settings", 0, &settings));
    TRY(bpf_programs_run(probe->programs, "learn_root"));
    if (settings.probes_everyone)
        return NULL;
    vector_for_each (thread, &scope->target->threads)
        TRY(tracer_probe_put(probe, "processes", (uint32_t)thread->pid, &(uint64_t){0}));
    return tracer_probe_attach_raw(probe, "sched_process_fork", "follow_fork");
}

struct error *tracer_probe_open(struct tracer_probe *probe, struct tracer *tracer,
                                struct probe_object object, record_handler *handle)
{
    struct event_list *events = &tracer->stream.events;
    TRY(bpf_programs_create(object.name, object.file, (const char *[]){NULL}, &probe->programs));
    size_t first = events->count;
    TRY(tracer_subscribe(tracer, (struct subscription){.handle = handle,
                                                       .software = PERF_COUNT_SW_BPF_OUTPUT,
                                                       .on_every_thread = true}));
    TRY(events_serve_bpf(
        events, first,
        (struct event_bpf){.outputs_fd = bpf_programs_map(probe->programs, "outputs")}));
    return follow_target(probe, &tracer->stream);
}

void tracer_probe_close(struct tracer_probe *probe)
{
    vector_for_each (fd, &probe->attachments)
        close(*fd);
    vector_deinit(&probe->attachments);
    bpf_programs_destroyp(&probe->programs);
    probe->programs = NULL;
}
