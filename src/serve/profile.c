#include "serve/profile.h"

#include <poll.h>

#include "analysis/accounts.h"
#include "analysis/withhold/withhold.h"
#include "model/deep_stacks.h"
#include "os/clock.h"
#include "os/file.h"
#include "render/pprof.h"
#include "select/weighted_stacks.h"
#include "serve/own_processes.h"
#include "session/protocol.h"
#include "trace_file/input_file.h"

// A whole window differs from what was asked by the time that two requests take.
#define TOLERATED_SHORTFALL_NS (20 * NS_PER_MS)
// How long after its window a profile may still be asking for its copy.
#define COPYING_NS (10 * NS_PER_SECOND)

static void sleep_until(uint64_t end_ns)
{
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < end_ns;)
        ppoll(NULL, 0,
              &(struct timespec){(time_t)((end_ns - now_ns) / NS_PER_SECOND),
                                 (long)((end_ns - now_ns) % NS_PER_SECOND)},
              NULL);
}

// Fills `fd` with a trace of the window, and warns if that has only a part.
static struct error *copy_window(const struct profile_window *window, int fd, struct answer *answer)
{
    struct session *session = window->session;
    const struct totals *totals = &session->record.totals;
    TRY(session_ask_to_reserve(session, window->duration_ns + COPYING_NS));
    uint64_t from_ns = totals->elapsed_ns;
    sleep_until(clock_now_ns() + window->duration_ns);
    TRY(session_ask_for_copy(session, (struct copy_extent){from_ns, .names_only = true}, fd));

    uint64_t overwritten_ns = totals->overwritten_ns - minimum(from_ns, totals->overwritten_ns);
    if (overwritten_ns > TOLERATED_SHORTFALL_NS)
        answer_warn(answer,
                    "the first %s of the %s were overwritten, and are not in this profile; raise "
                    "--circular, or ask for fewer seconds",
                    format_duration(overwritten_ns).text,
                    format_duration(window->duration_ns).text);
    if (overwritten_ns + totals->elapsed_ns + TOLERATED_SHORTFALL_NS < window->duration_ns)
        answer_warn(answer, "the recording ended %s into the %s",
                    format_duration(overwritten_ns + totals->elapsed_ns).text,
                    format_duration(window->duration_ns).text);
    return NULL;
}

// A store needs the same types in every profile, so there is one source: the timer, or the first.
static const char *sampled_source(const struct model *model)
{
    for (size_t id = 1; id < model->sources.count; id++)
        if (model->sources.items[id].is_timer)
            return model->sources.items[id].name;
    return model->sources.count > 1 ? model->sources.items[1].name : NULL;
}

// A target's child can become another user after the session has started.
static void choose_own_samples(const struct selection *all, struct selection *ret,
                               struct answer *answer)
{
    CLEANUP(id_map_deinit) struct id_map verdicts = {0}; // By pid: 1 for own, 2 for another's.
    vector_for_each (sample, &all->samples) {
        uint32_t pid = model_thread_names(all->model, all->model->samples.thread[*sample]).pid;
        uint32_t *verdict = id_map_slot(&verdicts, 0, pid);
        *verdict = *verdict ?: 1U + process_is_another_users((pid_t)pid);
        if (*verdict == 1)
            vector_push(&ret->samples, *sample);
    }
    if (ret->samples.count < all->samples.count)
        answer_warn(answer, "processes of other users are left out; to serve them, start the "
                            "session with --token-file");
}

// The recording's notes are free text, so only its counts are passed on.
static void warn_of_losses(const struct selection *selection, bool is_of_blocked_time,
                           struct answer *answer)
{
    struct accounts accounts = accounts_of(selection);
    uint64_t lost = is_of_blocked_time ? accounts.lost_events : accounts.lost_samples;
    if (lost)
        answer_warn(answer, "the recorder lost %s %s%s of this time; raise --buffer",
                    format_count(lost).text, is_of_blocked_time ? "event" : "sample", plural(lost));
}

struct error *profile_take(const struct profile_window *window, struct buffer *out)
{
    AUTO_CLOSE int fd = -1;
    TRY(file_create_in_memory("window", &fd));
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(copy_window(window, fd, &answer));
    struct trace_reader *reader;
    TRY(trace_reader_create(fd, "the session's copy", &reader));
    CLEANUP(model_destroyp) struct model *model = model_create(reader, MODEL_SAMPLES);

    struct filter filter = {.modes = ((1U << MODE_LIMIT) - 1) & ~(1U << MODE_IDLE),
                            .source = window->is_of_blocked_time ? BLOCKED_SOURCE
                                                                 : sampled_source(model)};
    CLEANUP(selection_deinit) struct selection all = {0};
    TRY(selection_init(&all, model, &filter));
    warn_of_losses(&all, window->is_of_blocked_time, &answer);
    CLEANUP(selection_deinit) struct selection own = selection_empty_part(&all);
    if (window->only_own_processes)
        choose_own_samples(&all, &own, &answer);
    const struct selection *served = window->only_own_processes ? &own : &all;
    withhold_from_model(model, served, false);
    if (model->depths.count) {
        model_fold_recursion(model);
        answer_warn(&answer, "recursion is folded in stacks of more than %d frames",
                    DEEP_STACK_FRAMES);
    }
    pprof_encode(served,
                 (struct pprof_options){.compresses_fast = true, .comments = answer.warnings}, out);
    return NULL;
}
