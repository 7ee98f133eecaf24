// The series of runs: every pass in turn, and then all of them again, so that a machine that drifts
// affects each alike.
#include <errno.h>
#include <inttypes.h>

#include "os/file.h"
#include "pmu/claims.h"
#include "stat/run.h"

static int claim_pass(const struct measurement *measurement, unsigned pass)
{
    const struct plan *plan = &measurement->options->plan;
    AUTO_VECTOR struct pmu_event_list sources = {0};
    vector_for_each (event, &measurement->events)
        if (event_is_counted_in(event, pass))
            vector_push(&sources, event->source);
    return sources.count
               ? pmu_claim(&sources, PMU_COUNT, NULL, plan->whole_system ? NULL : &plan->pids)
               : -1;
}

static void add_run(struct measurement *measurement, const struct stat_run *run, unsigned pass)
{
    bool is_whole_life =
        options_follow_command(measurement->options) && run->ending != RUN_TIME_IS_UP;
    uint64_t cpu_ns = is_whole_life ? run->user_ns + run->kernel_ns : CPU_TIME_UNKNOWN;
    for (size_t i = 0; i < measurement->events.count; i++) {
        const struct stat_event *first = &measurement->events.items[i];
        if (!measurement_is_first_of_group(measurement, first))
            continue;
        vector_for_each (event, &measurement->events)
            if (event_is_counted_in(event, pass) && events_are_together(event, first))
                measurement_add_reading(measurement, event,
                                        counting_group_read(&run->groups.items[i], event->source),
                                        cpu_ns);
    }
    series_add(&measurement->times[TIME_ELAPSED].values, run->elapsed_ns);
    series_add(&measurement->times[TIME_USER].values, run->user_ns);
    series_add(&measurement->times[TIME_SYSTEM].values, run->kernel_ns);
    measurement->run_count++;
}

// Returns the offset of standard input at which each run is to start, or -1.
static off_t mark_input(struct measurement *measurement, uint64_t total)
{
    off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (offset < 0 && errno == ESPIPE && total > 1 && !isatty(STDIN_FILENO))
        answer_warn(&measurement->answer,
                    "standard input is a pipe, so what one run reads, the next "
                    "cannot; if the command reads it, give it a file with <");
    return offset;
}

static bool is_cut_short(const struct measurement *measurement, const struct stat_run *run)
{
    // Without a command, any ending is the natural one of a single run.
    if (!measurement->options->plan.command)
        return measurement->options->repeat > 1 && run->ending != RUN_TIME_IS_UP;
    return run->ending == RUN_INTERRUPTED;
}

// A run that was cut short, or that ended differently, did other work than those before it.
static bool ends_the_series(struct measurement *measurement, const struct stat_run *run,
                            uint64_t index, int *status)
{
    if (is_cut_short(measurement, run))
        answer_warn(&measurement->answer, "run %" PRIu64 " %s, and %s", index + 1,
                    run->ending == RUN_INTERRUPTED ? "was interrupted"
                                                   : "ended early with its processes",
                    measurement->run_count ? "is left out" : "is counted only as far as it got");
    else if (index && run->status != *status)
        answer_warn(&measurement->answer,
                    "stopped at run %" PRIu64 ", which is left out: its status was %d, after %d "
                    "for the first",
                    index + 1, run->status, *status);
    else
        return false;
    *status = run->status ?: *status;
    return true;
}

struct error *measurement_run(struct measurement *measurement, struct signals *signals,
                              int *ret_status)
{
    const struct stat_options *options = measurement->options;
    uint64_t total = options->warmup + options->repeat * measurement->pass_count;
    off_t input_offset = options->plan.command ? mark_input(measurement, total) : -1;
    struct sigaction on_child;
    sigaction(SIGCHLD, NULL, &on_child);
    AUTO_CLOSE int claim_fd = -1;
    // A run's events stay open through the next run. Closing the last of a kind makes the kernel
    // patch its own code, which interrupts every CPU, and opening one does so again.
    CLEANUP(stat_run_deinit) struct stat_run previous = {0};
    bool left_processes = false, is_over = false;
    for (uint64_t index = 0; index < total && !is_over; index++) {
        if (index && input_offset >= 0)
            lseek(STDIN_FILENO, input_offset, SEEK_SET);
        sigaction(SIGCHLD, &on_child, NULL);
        unsigned pass = index < options->warmup
                            ? PMU_NO_PASS
                            : 1 + (unsigned)((index - options->warmup) % measurement->pass_count);
        if (claim_fd < 0 || measurement->pass_count > 1) {
            cleanup_descriptor(&claim_fd);
            claim_fd = claim_pass(measurement, pass);
        }
        CLEANUP(stat_run_deinit) struct stat_run run = {0};
        struct error *err = stat_run_init(&run, measurement, pass, signals);
        if (err)
            return index ? error_context(err, "run %" PRIu64, index + 1) : err;
        left_processes |= run.left_processes;
        is_over = ends_the_series(measurement, &run, index, ret_status);
        if (!is_over)
            *ret_status = run.status;
        if (pass != PMU_NO_PASS &&
            (!is_over || (is_cut_short(measurement, &run) && !measurement->run_count)))
            add_run(measurement, &run, pass);
        stat_run_deinit(&previous);
        previous = run;
        run = (struct stat_run){0};
    }
    if (left_processes && options_follow_command(options))
        answer_warn(&measurement->answer,
                    "%s left processes running, and they were counted only until it exited; make "
                    "it wait for them",
                    options->plan.command[0]);
    if (signals->stop_signal && total > 1)
        *ret_status = *ret_status ?: 128 + signals->stop_signal;
    return NULL;
}
