#include "capture/copier/copier.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/copier/layout.h"
#include "capture/drainers.h"
#include "capture/python/loader.h"
#include "os/file.h"
#include "system/bpf/bpf.h"
#include "system/bpf/programs.h"
#include "system/machine.h"
#include "system/perf_access.h"

// Events come hundreds of times as fast as samples. This ring holds 20 ms of the busiest CPU's.
#define EVENTS_RING_SIZE (32 * MIB)
// Three of the deepest stacks, or 25 ms of a compiler's at 10 kHz.
#define SAMPLES_RING_SIZE (4 * MIB)

// The build generates these from copier.bpf.c and probed_copier.bpf.c.
extern const uint8_t copier_object[], probed_copier_object[];
extern const size_t copier_object_size, probed_copier_object_size;

struct copier {
    struct stream stream;
    struct bpf_programs *programs;
    struct copier_state *state; // Shared with the kernel.
    VECTOR(int) links;
    // The tracepoints that have a program, which can be attached only once to each.
    struct text_vector before_hooks, after_hooks;
    VECTOR(struct copies) cpus;
};

void copier_destroy(struct copier *copier)
{
    vector_for_each (link, &copier->links)
        close(*link);
    vector_deinit(&copier->links);
    vector_deinit(&copier->before_hooks);
    vector_deinit(&copier->after_hooks);
    if (copier->state)
        munmap(copier->state, sizeof(*copier->state));
    bpf_programs_destroyp(&copier->programs);
    vector_for_each (copies, &copier->cpus)
        copies_deinit(copies);
    vector_deinit(&copier->cpus);
    free(copier);
}

const struct bpf_programs *copier_programs(const struct copier *copier)
{
    return copier->programs;
}

static uint32_t program(const struct copier *copier, const char *name)
{
    return (uint32_t)bpf_programs_find(copier->programs, name);
}

static struct error *keep_link(struct copier *copier, int fd)
{
    TRY(bpf_check_result(fd));
    vector_push(&copier->links, fd);
    return NULL;
}

static struct error *attach_raw(struct copier *copier, const char *event, const char *name)
{
    return keep_link(copier, bpf_programs_attach_raw(copier->programs, name, event));
}

static void add_member(struct copier *copier, uint32_t pid)
{
    __atomic_fetch_or(&copier->state->members[pid % COPIER_MAX_PID / 64], UINT64_C(1) << pid % 64,
                      __ATOMIC_RELAXED);
}

static bool serves_events(const struct plan *plan)
{
    return plan->kernel.stacked_groups || plan->kernel.tracepoints.count;
}

static bool serves_any_events(const struct plan *plan)
{
    return serves_events(plan) || plan_has_probe_stacks(plan);
}

// BPF can test for a group of the unified hierarchy only.
static enum copier_scope choose_wide_scope(const struct copier *copier, const struct target *target)
{
    return target->follows_cgroup && bpf_map_put(bpf_programs_map(copier->programs, "cgroup"), 0,
                                                 &target->cgroup_fd) == 0
               ? COPIER_OF_CGROUP
               : COPIER_OF_EVERYONE;
}

// Verifying a program takes about a millisecond, so only those that will run are loaded.
static struct error *load(struct copier *copier, const struct stream_set *streams)
{
    const struct recording_scope *scope = streams->registry->scope;
    bool follows_forks = !scope->plan->whole_system && !scope->target->follows_cgroup;
    const char *unused[] = {
        serves_events(scope->plan) ? "" : "copy_before_record",
        serves_events(scope->plan) ? "" : "copy_after_record",
        plan_has_probe_stacks(scope->plan) ? "" : "copy_after_probe",
        follows_forks ? "" : "follow_fork",
        streams->tasks->in_namespace ? "" : "learn_namespace",
        PYTHON_PROGRAMS,
        NULL,
    };
    if (scope->plan->functions.timed.count ||
        function_plan_has_static_probes(&scope->plan->functions))
        TRY(bpf_programs_create("probed-copier",
                                (struct bytes){probed_copier_object, probed_copier_object_size},
                                unused, &copier->programs));
    else
        TRY(bpf_programs_create("copier", (struct bytes){copier_object, copier_object_size}, unused,
                                &copier->programs));
    TRY(bpf_programs_share(copier->programs, "state", sizeof(*copier->state),
                           (void **)&copier->state));
    copier->state->scope =
        follows_forks ? COPIER_OF_MEMBERS : choose_wide_scope(copier, scope->target);
    if (streams->tasks->in_namespace)
        TRY(bpf_programs_run(copier->programs, "learn_namespace"));
    if (!follows_forks)
        return NULL;
    vector_for_each (thread, &scope->target->threads)
        add_member(copier, (uint32_t)thread->pid);
    return attach_raw(copier, "sched_process_fork", "follow_fork");
}

static struct error *open_rings(struct copier *copier, struct stream_set *streams)
{
    const struct recording_scope *scope = streams->registry->scope;
    struct stream *stream = &copier->stream;
    *stream = stream_make(streams, NULL, INCIDENT_RING_FULL, INCIDENT_QUEUE_FULL);
    stream->filter_loss = stream_report_no_loss; // Each affected stack reports its own loss.
    // Some tracers read every CPU, whichever are sampled.
    const struct id_vector *cpus = serves_events(scope->plan) ? &scope->cpus : &scope->sampled_cpus;
    size_t size = serves_any_events(scope->plan) || scope->plan->pmu.sampled.count
                      ? EVENTS_RING_SIZE
                      : SAMPLES_RING_SIZE;
    TRY(stream_open_at_most(stream, cpus, stream_afford_ring(scope, cpus->count, size)));
    struct perf_event_attr output = {.type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_BPF_OUTPUT,
                                     .sample_period = 1,
                                     .sample_type = PERF_SAMPLE_RAW};
    TRY(stream_add_event(stream, output, events_open_on_cpu));
    TRY(events_serve_bpf(
        &stream->events, 0,
        (struct event_bpf){.outputs_fd = bpf_programs_map(copier->programs, "outputs")}));
    vector_for_each (ring, &stream->rings)
        vector_slot(&copier->cpus, ring->cpu)->ring = ring;
    events_enable(&stream->events);
    return NULL;
}

struct copier *copier_of(struct stream_set *streams)
{
    if (streams->copier || streams->lacks_copier)
        return streams->lacks_copier ? NULL : streams->copier;
    streams->lacks_copier = true;
    if (!succeeds(bpf_check_stack_copies() ?: perf_check_whole_system()))
        return NULL;
    struct copier *copier = streams->copier = allocate(1, sizeof(*copier));
    struct error *err = load(copier, streams) ?: open_rings(copier, streams);
    streams->lacks_copier = err;
    // perf's rings are no smaller, so they fail too, and the recording tries again with less.
    if (err && err->number == ENOMEM && copier->state)
        error_destroy(err);
    else
        send_refusal(streams->sender, err, "perf copied the stacks, and cut them at 64 KiB");
    return streams->lacks_copier ? NULL : copier;
}

struct error *copier_serve_events(struct copier *copier, struct stream *stream, size_t first)
{
    return events_serve_bpf(
        &stream->events, first,
        (struct event_bpf){.program_fd = (int)program(copier, "copy_at_sample")});
}

// A program on a tracepoint's perf event can see its fields. But the kernel then drops every such
// record that comes while another such program runs. So this method is only for tracepoints that
// never interrupt one.
static bool never_interrupts(const char *tracepoint)
{
    return text_equal(tracepoint, "sched:sched_switch") ||
           text_starts_with(tracepoint, "raw_syscalls:") ||
           text_starts_with(tracepoint, "syscalls:");
}

// Returns the count of `hooks` if the tracepoint is not among them.
static size_t place_of(const struct text_vector *hooks, const char *tracepoint)
{
    size_t place = 0;
    while (place < hooks->count && !text_equal(hooks->items[place], tracepoint))
        place++;
    return place;
}

enum copy_timing copier_timing_for(const struct copier *copier, const char *tracepoint)
{
    // From Linux 6.3, a sample is given its time before its program runs.
    if (!tracepoint)
        return machine_kernel_version() < KERNEL_VERSION(6, 3, 0) ? COPY_BEFORE_RECORD
                                                                  : COPY_AFTER_RECORD;
    if (never_interrupts(tracepoint))
        return place_of(&copier->before_hooks, tracepoint) < COPIER_HOOKS ? COPY_BEFORE_RECORD
                                                                          : COPY_IN_RECORD;
    if (place_of(&copier->after_hooks, tracepoint) < copier->after_hooks.count)
        return COPY_AFTER_RECORD;
    // Some tracefs events, such as kprobes, are not raw tracepoints to BPF.
    AUTO_CLOSE int fd =
        bpf_programs_attach_raw(copier->programs, "copy_after_record", strchr(tracepoint, ':') + 1);
    return fd >= 0 ? COPY_AFTER_RECORD : COPY_IN_RECORD;
}

static void want_keys(uint8_t *wanted, const struct id_vector *keys)
{
    if (!keys)
        memset(wanted, true, COPIER_KEYS);
    for (size_t i = 0; keys && i < keys->count; i++)
        wanted[minimum(keys->items[i], COPIER_KEYS - 1U)] = true;
}

struct error *copier_serve_tracepoint(struct copier *copier, const char *tracepoint, uint64_t id,
                                      struct copy_filter filter)
{
    bool is_before = never_interrupts(tracepoint);
    struct text_vector *hooks = is_before ? &copier->before_hooks : &copier->after_hooks;
    size_t hook = place_of(hooks, tracepoint);
    if (is_before)
        want_keys(copier->state->wanted_keys[hook], filter.values);
    if (hook < hooks->count)
        return NULL;
    vector_push(hooks, tracepoint);
    // A tracepoint calls its handlers in the order that they came in.
    if (!is_before)
        return attach_raw(copier, strchr(tracepoint, ':') + 1, "copy_after_record");
    AUTO_CLOSE int holder_fd = bpf_open_tracepoint_holder(id);
    TRY(bpf_check_result(holder_fd));
    return keep_link(copier, BPF(BPF_LINK_CREATE, link_create.perf_event,
                                 .link_create = {.prog_fd = program(copier, "copy_before_record"),
                                                 .target_fd = (uint32_t)holder_fd,
                                                 .attach_type = BPF_PERF_EVENT,
                                                 .perf_event.bpf_cookie =
                                                     COPIER_COOKIE(hook, filter.field.offset)}));
}

struct copied_stack copier_take(struct copier *copier, const struct stream *stream,
                                struct copy_key key, uint16_t *ret_life)
{
    struct stack_advice advice =
        stack_tops_advise(stream->set->stack_tops, key.origin.tid, key.origin.time_ns, ret_life);
    struct copies *copies = &copier->cpus.items[key.origin.cpu];
    struct copied_stack stack = copies_take(copies, stream, key);
    if (!stream->set->drainers || !drainers_have_work(stream->set->drainers))
        ring_release(copies->ring);
    if (!stack.chunk_count) {
        // The process may have joined the target other than by a fork.
        if (task_table_find(stream->tasks, key.origin.tid))
            add_member(copier, key.origin.pid);
        return stack;
    }
    // Writing takes the cache line from the thread's CPU, so unchanged values are not written.
    struct copier_thread *thread = &copier->state->threads[key.origin.tid % COPIER_THREAD_SLOTS];
    uint64_t top = (uint64_t)stack.life << STACK_TOP_BITS | advice.top;
    if (thread->learnt_top != top || thread->is_deep != advice.is_deep) {
        thread->learnt_top = top;
        thread->is_deep = advice.is_deep;
    }
    return stack;
}

void copier_catch_up(struct copier *copier, uint64_t clock_ns)
{
    vector_for_each (copies, &copier->cpus) {
        if (!copies->ring)
            continue;
        copies_catch_up(copies, clock_ns);
        ring_release(copies->ring);
    }
}
