// Times the calls of functions that were not compiled with probes, and records static probes.
// capture/functions/ has the parts.
#include <fcntl.h>

#include "binary/probing/files.h"
#include "capture/collectors/collector.h"
#include "capture/functions/command_binaries.h"
#include "capture/functions/finder.h"
#include "capture/functions/kernel_probes.h"
#include "capture/functions/loader_hold.h"
#include "capture/functions/statistics.h"
#include "capture/functions/trials.h"
#include "capture/mapped_files.h"
#include "capture/pacer.h"
#include "os/file.h"
#include "system/kernel_functions.h"

// Reading takes at most this fraction of our time, so many functions on many threads are read less
// often.
#define COST_FRACTION 50
#define BINARY_NOT_PROBED "a binary was not probed"

struct functions_collector {
    const struct plan *plan;
    struct sender *sender;
    struct timing_programs programs;
    struct timed_functions functions;
    struct attachments attachments;
    struct probe_events events;
    struct function_finder finder;
    struct kernel_probes kernel;
    struct loader_hold hold;
    struct call_statistics statistics;
    struct pacer readings;
    struct error *refusal; // The first refusal since the last attach.
    bool probes_programs, is_armed;
};

static void search(struct functions_collector *collector, struct binary *binary, const char *path)
{
    if (leases_have_broken(&collector->attachments.leases, &binary_header(binary)->status)) {
        binary_destroy(binary);
        return;
    }
    struct error *err = finder_search(&collector->finder, binary, path);
    error_destroy(collector->refusal ? err : NULL);
    collector->refusal = collector->refusal ?: err;
}

static void search_path(struct functions_collector *collector, const char *path)
{
    AUTO_FREE char *real_path = realpath(path, NULL);
    struct binary *binary = real_path ? binary_open(real_path, collector->finder.search) : NULL;
    if (binary && finder_is_new_file(&collector->finder, binary))
        search(collector, binary, real_path);
    else
        binary_destroyp(&binary);
}

// A program waits for its probes only if its loader already has the hook.
static bool is_held(const struct functions_collector *collector, const struct mapped_file *file)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct binary *binary = file->code.rules.binary;
    return collector->hold.state &&
           (!binary_is_program(binary) ||
            program_read_loader(descriptor_path(binary_descriptor(binary)).text, &arena));
}

// The resolver's thread has the mapped file's own binary.
static void notify(void *context, const struct task_change *change)
{
    struct functions_collector *collector = context;
    const struct binary *mapped = change->file ? change->file->code.rules.binary : NULL;
    if (!collector->probes_programs || !mapped || binary_descriptor(mapped) < 0 ||
        !finder_is_new_file(&collector->finder, mapped))
        return;
    struct binary *binary = binary_reopen(mapped);
    size_t known_points = collector->finder.points.count;
    if (binary)
        search(collector, binary, change->file->path);
    if (collector->is_armed && collector->finder.points.count > known_points &&
        !is_held(collector, change->file))
        send_note(collector->sender,
                  "%s was already running when it got its probes, so its first calls may be "
                  "missing; name it by its path: --function %s:NAME",
                  path_base_name(change->file->path), change->file->path);
}

static struct error *attach_found(struct functions_collector *collector)
{
    struct function_finder *finder = &collector->finder;
    struct error *err = attachments_add_points(&collector->attachments, &finder->points);
    if (!err && collector->hold.state && finder->may_gain_code && finder->loader_hooks.count) {
        collector->hold.state->holds_loaders = true;
        err = attachments_add_probes(&collector->attachments, &finder->loader_hooks, "hold_loader");
    }
    finder_forget_found(finder);
    return err;
}

static struct error *explain_miss(struct functions_collector *collector, size_t request,
                                  bool is_final)
{
    const struct function_request *asked = &collector->plan->functions.timed.items[request];
    const struct kernel_outcome *in_kernel = vector_slot(&collector->kernel.outcomes, request);
    if (in_kernel->has_match)
        return NULL;
    if (in_kernel->has_module && !vector_slot(&collector->finder.outcomes, request)->has_module)
        return error_failure(
            "%s has no function '%s' that can be probed, perhaps as it is inlined; "
            "kerntide functions kernel lists those that can",
            asked->module, asked->pattern);
    return finder_explain_miss(&collector->finder, request, is_final);
}

// Returns the error for the first request that was missed, or NULL.
static struct error *explain_static_miss(const struct functions_collector *collector, bool is_final)
{
    const struct function_plan *plan = &collector->plan->functions;
    vector_for_each (request, &plan->static_probes)
        TRY(finder_explain_static_miss(&collector->finder, request, is_final));
    vector_for_each (end, &plan->activity_bounds)
        TRY(finder_explain_static_miss(&collector->finder, &end->probe, is_final));
    return NULL;
}

// A plain name that no program has is taken to be the kernel's.
static struct error *find_in_kernel(struct functions_collector *collector, size_t request)
{
    const struct function_request *asked = &collector->plan->functions.timed.items[request];
    const struct request_outcome *outcome = vector_slot(&collector->finder.outcomes, request);
    bool is_unknown =
        asked->module ? !outcome->has_module : !outcome->has_match && !outcome->inlined_places;
    if (request_is_for_kernel(asked) ||
        (is_unknown && !asked->module && is_kernel_identifier(asked->pattern)))
        return kernel_probes_search(&collector->kernel, request, false);
    return is_unknown ? kernel_probes_await(&collector->kernel, request) : NULL;
}

static struct error *check_requests(struct functions_collector *collector)
{
    const struct plan *plan = collector->plan;
    collector->finder.may_gain_code |= plan->whole_system || plan->cgroup;
    for (size_t i = 0; i < plan->functions.timed.count; i++) {
        size_t awaited = collector->kernel.attached.texts.count;
        TRY(find_in_kernel(collector, i));
        struct error *miss = explain_miss(collector, i, false);
        if (miss && collector->kernel.attached.texts.count == awaited &&
            (vector_slot(&collector->kernel.outcomes, i)->has_module ||
             finder_can_never_match(&collector->finder, i)))
            return miss;
        error_destroy(miss);
    }
    return collector->finder.may_gain_code ? NULL : explain_static_miss(collector, false);
}

static void search_named_binaries(struct functions_collector *collector)
{
    const struct plan *plan = collector->plan;
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector paths = {0};
    if (plan->command)
        command_list_binaries(plan->command, plan->user, &arena, &paths);
    vector_for_each (request, &plan->functions.timed)
        if (request->module && strchr(request->module, '/'))
            vector_push(&paths, request->module);
    vector_for_each (path, &paths)
        search_path(collector, *path);
    // If the command's program was not found, the command's own error says more.
    collector->finder.may_gain_code |= plan->command && !collector->finder.open_binaries.count;
}

// The survey has reported the binaries that are running.
static struct error *arm_functions(void *state)
{
    struct functions_collector *collector = state;
    if (collector->probes_programs)
        search_named_binaries(collector);
    TRY(take_pointer(collector->refusal) ?: check_requests(collector));
    collector->is_armed = true;
    if (!collector->probes_programs)
        return NULL;
    bool calibrates = collector->plan->functions.timed.count;
    AUTO_CLOSE int program_fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (calibrates)
        TRY(trials_add_points(program_fd, &collector->finder.points));
    TRY(attach_found(collector));
    collector->programs.state->wanted_trials |= calibrates ? TRIALS_OF_UPROBES : 0;
    return keeper_calibrate(&collector->attachments.keeper);
}

static void start_functions(void *state)
{
    ((struct functions_collector *)state)->programs.state->is_recording = true;
}

static void watch_modules(void *state)
{
    struct functions_collector *collector = state;
    const struct function_requests *requests = &collector->plan->functions.timed;
    for (size_t i = 0; i < requests->count; i++)
        if (request_is_for_kernel(&requests->items[i]))
            send_refusal(collector->sender, kernel_probes_search(&collector->kernel, i, true),
                         "a module was not probed");
}

static void poll_functions(void *state, uint64_t clock_ns, bool flushing)
{
    struct functions_collector *collector = state;
    send_refusal(collector->sender, take_pointer(collector->refusal), BINARY_NOT_PROBED);
    if (collector->finder.open_binaries.count)
        send_refusal(collector->sender, attach_found(collector), BINARY_NOT_PROBED);
    attachments_yield_to_writers(&collector->attachments, collector->sender);
    loader_hold_serve(&collector->hold);
    if (!flushing || clock_ns < collector->readings.due_ns)
        return;
    pacer_begin(&collector->readings);
    if (call_statistics_send(&collector->statistics, false))
        keeper_recalibrate(&collector->attachments.keeper);
    pacer_end(&collector->readings, COST_FRACTION, 0);
}

static void expect_full_flush_of_functions(void *state)
{
    ((struct functions_collector *)state)->readings.due_ns = 0;
}

static uint64_t functions_deadline_ns(const void *state)
{
    const struct functions_collector *collector = state;
    return loader_hold_is_urgent(&collector->hold) ? 0 : UINT64_MAX;
}

static void report_miss(struct sender *sender, struct error *miss)
{
    if (miss)
        sender_mark_incomplete(sender);
    send_refusal(sender, miss, "nothing was probed for a name");
}

static void stop_functions(void *state)
{
    struct functions_collector *collector = state;
    struct sender *sender = collector->sender;
    struct timing_state *shared = collector->programs.state;
    shared->is_recording = false;
    loader_hold_deinit(&collector->hold);
    attachments_detach(&collector->attachments);
    call_statistics_send(&collector->statistics, true);
    for (size_t i = 0; i < collector->plan->functions.timed.count; i++) {
        // A module may have come and gone between two looks.
        if (!call_statistics_has_calls_of(&collector->statistics,
                                          collector->plan->functions.timed.items[i].pattern))
            report_miss(sender, explain_miss(collector, i, true));
    }
    report_miss(sender, explain_static_miss(collector, true));
    probe_events_finish(&collector->events);
    if (shared->untimed_calls) {
        sender_mark_incomplete(sender);
        send_note(sender,
                  "%s calls were not counted, as the kernel had no room for them; time fewer "
                  "functions, and none that recurses very deeply",
                  format_count(shared->untimed_calls).text);
    }
    if (shared->unrecorded_events)
        send_incident(sender, sender_header(sender, MESSAGE_ROW), INCIDENT_KERNEL_EVENTS_LOST,
                      shared->unrecorded_events);
    if (shared->timed_out_loaders)
        send_note(sender, "a library ran before it had its probes, as setting them took "
                          "too long, so its first calls may be missing; name it by its path: "
                          "--function PATH:NAME");
}

static void close_functions(void *state)
{
    struct functions_collector *collector = state;
    loader_hold_deinit(&collector->hold);
    attachments_deinit(&collector->attachments);
    call_statistics_deinit(&collector->statistics);
    kernel_probes_deinit(&collector->kernel);
    finder_deinit(&collector->finder);
    probe_events_deinit(&collector->events);
    timed_functions_deinit(&collector->functions);
    error_destroy(collector->refusal);
    timing_programs_deinit(&collector->programs);
}

static bool may_probe_programs(const struct function_plan *plan)
{
    vector_for_each (request, &plan->timed)
        if (!request->module || !text_equal(request->module, KERNEL_NAME))
            return true;
    return function_plan_has_static_probes(plan);
}

struct error *functions_open(struct collectors *collectors, struct stream_set *streams,
                             struct symbol_search *symbol_search, uint64_t ticks_per_second)
{
    struct functions_collector *collector = collectors_add(
        collectors, struct functions_collector, .arm = arm_functions, .start = start_functions,
        .watch = watch_modules, .poll = poll_functions,
        .expect_full_flush = expect_full_flush_of_functions, .deadline_ns = functions_deadline_ns,
        .stop = stop_functions, .close = close_functions);
    const struct recording_scope *scope = streams->registry->scope;
    const struct plan *plan = scope->plan;
    struct sender *sender = streams->sender;
    struct timing_programs *programs = &collector->programs;
    *collector = (struct functions_collector){
        plan,
        sender,
        .attachments = {scope, sender, streams->tasks, programs},
        .events = {streams, programs},
        .finder = {plan, sender, symbol_search, &collector->functions, &collector->events},
        .kernel = {plan, sender, &collector->attachments, &collector->functions,
                   &collector->events},
        .statistics = {sender, streams->tasks, programs, &collector->functions, plan->whole_system},
        .probes_programs = may_probe_programs(&plan->functions)};
    struct error *refusal = function_timing_check_access();
    if (refusal)
        return error_context(refusal, plan->functions.timed.count ? "--function" : "--usdt");
    bool makes_events = plan->probe_events || function_plan_has_static_probes(&plan->functions);
    programs->at_point = makes_events ? "record_point" : "at_point";
    programs->at_return = makes_events ? "record_return" : "at_return";
    const char *likely[] = {programs->at_point,
                            plan->functions.timed.count ? programs->at_return : NULL, NULL};
    TRY(timing_programs_init(programs, collector->probes_programs ? likely : likely + 2,
                             streams->tasks->in_namespace));
    programs->state->ticks_per_ns =
        (uint64_t)(((unsigned __int128)ticks_per_second << 32) / NS_PER_SECOND);
    programs->state->min_event_ns = plan->min_pass_ns;
    TRY(attachments_start(&collector->attachments, programs->state));
    vector_push(&streams->tasks->observers, {notify, collector});
    if (collector->probes_programs && makes_events)
        TRY(probe_events_open_user(&collector->events));
    // On the whole machine, that would delay every program that starts.
    return collector->probes_programs && !plan->whole_system
               ? loader_hold_init(&collector->hold, programs->loads.items[0], programs->state,
                                  streams)
               : NULL;
}
