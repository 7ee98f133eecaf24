// What programs publish through libkerntide: events and probes.
// docs/shared-memory.md explains the whole.
#include <errno.h>

#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/providers/coverage.h"
#include "capture/providers/discovery.h"
#include "capture/providers/listener.h"
#include "capture/providers/loss_page.h"
#include "capture/providers/program_ring.h"
#include "capture/providers/request.h"

struct providers_collector {
    struct provider_session session;
    const struct task_table *tasks;
    const struct module_probes_collector *modules; // NULL unless the plan has modules' probes.
    struct id_vector loaders; // The processes that have mapped libkerntide since the last poll.
    struct listener listener;
    struct loss_page loss_page;
    struct discovery discovery;
    struct provider_coverage coverage;
    VECTOR(struct program *) programs;
};

static bool is_attached(const void *state, uint64_t inode)
{
    const struct providers_collector *collector = state;
    vector_for_each (program, &collector->programs)
        if ((*program)->memory.inode == inode)
            return true;
    return false;
}

// Takes over `memory`.
static struct error *attach(struct providers_collector *collector, struct program_memory memory)
{
    struct provider_session *session = &collector->session;
    struct slot slot;
    if (!slot_claim(&memory, &session->request, &slot)) {
        program_memory_deinit(&memory);
        return error_failure("process %d already serves %d sessions, which is the most; stop one "
                             "of them, which kerntide sessions lists",
                             memory.pid, KT_MAX_SESSIONS);
    }
    struct program *program = program_create(session, memory, slot);
    vector_push(&collector->programs, program);
    if (session->sender->start_ns) {
        program->late = !slot.inherited;
        slot_enable(&memory, slot, &session->request);
    }
    return NULL;
}

static void receive_program(void *state, pid_t pid, int fd)
{
    struct providers_collector *collector = state;
    struct program_memory memory;
    struct error *refusal = NULL;
    if (fd < 0)
        refusal = error_system(EMFILE, "process %d could not pass its memory", pid);
    else if (!program_memory_init(&memory, fd, pid))
        refusal =
            error_failure("the memory that process %d shares was overwritten, or could not be "
                          "mapped; look for a stray write in it",
                          pid);
    else if (is_attached(collector, memory.inode))
        program_memory_deinit(&memory);
    else
        refusal = attach(collector, memory);
    coverage_add_refusal(&collector->coverage, pid, refusal);
}

static struct error *search_process(struct providers_collector *collector, pid_t pid,
                                    bool *ret_running)
{
    AUTO_VECTOR struct program_memories found = {0};
    enum search_result result = program_memory_search(pid, is_attached, collector, &found);
    *ret_running = result == SEARCH_DONE;
    struct error *err = NULL;
    vector_for_each (memory, &found) {
        struct error *refusal = attach(collector, *memory);
        error_destroy(err ? refusal : NULL);
        err = err ?: refusal;
    }
    bool is_named = id_vector_contains(&collector->session.scope->target->named_pids, pid);
    if (!err && (result == SEARCH_CLOSED || (result == SEARCH_DENIED && is_named)))
        return search_result_error(result, pid);
    return err;
}

static bool visit_process(void *state, pid_t pid)
{
    struct providers_collector *collector = state;
    if (task_table_has_left(collector->tasks, (uint32_t)pid))
        return false;
    // If the process has just announced itself, there is nothing to find, and no need for its
    // descriptor.
    listener_receive(&collector->listener, receive_program, collector);
    bool running;
    struct error *refusal = search_process(collector, pid, &running);
    coverage_add_refusal(&collector->coverage, pid, refusal);
    return running;
}

static struct error *attach_running(struct providers_collector *collector)
{
    AUTO_VECTOR struct id_vector pids = {0};
    if (collector->session.scope->plan->whole_system && geteuid())
        send_note(
            collector->session.sender,
            "only your own programs' events and probes are recorded; run with sudo for everyone's");
    if (collector->session.scope->plan->cpus.count)
        send_note(collector->session.sender,
                  "-C does not apply to programs' events and probes; filter the events "
                  "with --cpu when you read them");
    discovery_start(&collector->discovery, &pids);
    vector_for_each (pid, &pids) {
        bool running;
        struct error *refusal = search_process(collector, (pid_t)*pid, &running);
        if (refusal && !collector->session.scope->plan->whole_system)
            return refusal;
        if (refusal)
            TRY(sender_fall_back(collector->session.sender, refusal, "events are missing"));
    }
    return NULL;
}

static void start_providers(void *state)
{
    struct providers_collector *collector = state;
    vector_for_each (program, &collector->programs) {
        program_read_probes(*program, probe_tally_skip);
        slot_enable(&(*program)->memory, (*program)->slot, &collector->session.request);
    }
}

static void let_go(struct providers_collector *collector, struct program *program)
{
    slot_disable(&program->memory, program->slot);
    tick_clock_update(&collector->session.clock);
    program_read(program, sender_now_ns(collector->session.sender), true);
    program_read_probes(program, probe_tally_send);
    coverage_add(&collector->coverage, program);
    program_destroy(program);
}

static void notice_mapping(void *state, const struct task_change *change)
{
    struct providers_collector *collector = state;
    if (change->kind != TASK_MAPPED || change->existing)
        return;
    discovery_schedule(&collector->discovery, (pid_t)change->origin.pid);
    if (text_starts_with(path_base_name(change->mapping->path), "libkerntide.so"))
        vector_push(&collector->loaders, change->origin.pid);
}

// Returns false if the program has ended and has been released.
static bool read_on(struct providers_collector *collector, struct program *program,
                    uint64_t clock_ns, bool flushing)
{
    if (program->ended) {
        let_go(collector, program);
        return false;
    }
    program_read(program, sender_time(collector->session.sender, clock_ns), flushing);
    if (flushing && clock_ns >= program->probe_readings.due_ns)
        program_read_probes(program, probe_tally_send);
    return true;
}

static uint64_t providers_deadline_ns(const void *state)
{
    return clock_now_ns() + ((const struct providers_collector *)state)->session.poll_interval_ns;
}

static void poll_providers(void *state, uint64_t clock_ns, bool flushing)
{
    struct providers_collector *collector = state;
    listener_receive(&collector->listener, receive_program, collector);
    vector_for_each (pid, &collector->loaders)
        coverage_expect(&collector->coverage, (pid_t)*pid);
    collector->loaders.count = 0;
    discovery_poll(&collector->discovery, visit_process, collector);
    if (flushing)
        loss_page_read(&collector->loss_page, collector->session.sender);
    if (!collector->programs.count || sender_is_behind(collector->session.sender))
        return;
    tick_clock_update(&collector->session.clock);
    vector_retain(program, &collector->programs, read_on(collector, *program, clock_ns, flushing));
}

// A program that has ended is released at the next poll, after the kernel's records of its threads.
static void watch_providers(void *state)
{
    struct providers_collector *collector = state;
    vector_for_each (item, &collector->programs) {
        struct program *program = *item;
        program->ended = !program_memory_is_in_use(&program->memory) ||
                         task_table_has_left(collector->tasks, (uint32_t)program->memory.pid);
        // A program that could not reach our socket turns off what it inherited.
        if (!program->ended)
            slot_enable(&program->memory, program->slot, &collector->session.request);
    }
}

static void stop_providers(void *state)
{
    struct providers_collector *collector = state;
    listener_receive(&collector->listener, receive_program, collector);
    listener_deinit(&collector->listener);
    vector_for_each (program, &collector->programs)
        slot_disable(&(*program)->memory, (*program)->slot);
    vector_for_each (program, &collector->programs)
        let_go(collector, *program);
    collector->programs.count = 0;
    if (collector->listener.overflowed)
        send_note(collector->session.sender,
                  "the recorder fell behind while hundreds of processes started, so those that "
                  "ended meanwhile may be missing, and are not counted as lost; give it a CPU");
    loss_page_read(&collector->loss_page, collector->session.sender);
    collector->session.found_probes |=
        collector->modules && module_probes_were_found(collector->modules);
    coverage_report(&collector->coverage, loss_page_processes(&collector->loss_page),
                    &collector->session);
}

static void close_providers(void *state)
{
    struct providers_collector *collector = state;
    vector_for_each (program, &collector->programs)
        program_destroy(*program);
    vector_deinit(&collector->programs);
    vector_deinit(&collector->loaders);
    coverage_deinit(&collector->coverage);
    discovery_deinit(&collector->discovery);
    listener_deinit(&collector->listener);
    loss_page_deinit(&collector->loss_page);
    event_encoder_deinit(&collector->session.encoder);
    string_pool_deinit(&collector->session.descriptions);
    vector_deinit(&collector->session.layouts);
}

struct error *providers_open(struct collectors *collectors, const struct recording_scope *scope,
                             struct sender *sender, struct task_table *tasks,
                             uint64_t ticks_per_second,
                             const struct module_probes_collector *modules)
{
    struct providers_collector *collector = collectors_add(
        collectors, struct providers_collector, .start = start_providers, .watch = watch_providers,
        .poll = poll_providers, .deadline_ns = providers_deadline_ns, .stop = stop_providers,
        .close = close_providers);
    struct provider_session *session = &collector->session;
    *collector = (struct providers_collector){
        {scope, sender}, tasks, modules, .listener.fd = -1, .discovery = {scope, tasks}};
    vector_push(&tasks->observers, {notice_mapping, collector});
    tick_clock_init(&session->clock);
    TRY(request_from_plan(scope->plan, session->clock.kind, &session->request));
    loss_page_init(&collector->loss_page, &session->request);
    TRY(listener_init(&collector->listener, &session->request));
    session->poll_interval_ns =
        ring_poll_interval_ns(UINT64_C(1) << session->request.ring_size_log2);
    if (scope->plan->probe_events)
        session->request.tick_scale = (NS_PER_SECOND << 32) / ticks_per_second;
    struct command *command = &scope->target->command;
    if (command->pid) {
        free(command->variable);
        command->variable = request_as_variable(&session->request);
    }
    return attach_running(collector);
}
