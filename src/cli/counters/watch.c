// Reads this machine's counters on the beat, until there are enough or a signal ends it.
#include <poll.h>
#include <signal.h>

#include "base/text.h"
#include "cli/counters/modes.h"
#include "counters/requested.h"
#include "os/cadence.h"
#include "os/clock.h"

struct watch {
    const struct counters_request *request;
    struct requested_counters requested;
    // For each path without a wildcard: the one that has a gap while its counter is not there.
    VECTOR(char *) placeholders;
    struct counter_frame frame;
    struct cadence cadence;
    sigset_t signals; // The signals that stop the watch.
    uint64_t frames;
    struct error *unmatched;
    struct display display;
};

static volatile sig_atomic_t stopped;

static void stop(int signal_number)
{
    stopped = true;
}

static void watch_deinit(struct watch *watch)
{
    requested_counters_deinit(&watch->requested);
    vector_for_each (path, &watch->placeholders)
        free(*path);
    vector_deinit(&watch->placeholders);
    vector_deinit(&watch->frame.points);
    error_destroy(watch->unmatched);
    display_deinit(&watch->display);
}

// The first lets the document be completed. A second ends a write that nobody reads.
static sigset_t catch_stop_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++) {
        struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART | SA_RESETHAND}, old;
        if (numbers[i] == SIGHUP && sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler == SIG_IGN)
            continue;
        sigaction(numbers[i], &action, NULL);
        sigaddset(&caught, numbers[i]);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return caught;
}

// False if a signal came first.
static bool wait_for_tick(const struct cadence *cadence, const sigset_t *signals)
{
    sigset_t usual;
    sigprocmask(SIG_BLOCK, signals, &usual);
    for (uint64_t now_ns; !stopped && (now_ns = clock_now_ns()) < cadence_next_ns(cadence);) {
        struct timespec timeout = cadence_wait(cadence, now_ns);
        ppoll(NULL, 0, &timeout, &usual);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return !stopped;
}

// A missing counter's path is spelled as it was when last seen, or else as the user typed it.
static void add_placeholder(struct watch *watch, size_t index)
{
    const struct requested_counter *wanted = &watch->requested.each.items[index];
    if (wanted->path.has_wildcard)
        return;
    char **path = vector_slot(&watch->placeholders, index);
    if (!*path) {
        struct counter_name name = wanted->path.name;
        name.computer = NULL;
        *path = counter_path_format(&name);
    }
    if (!wanted->met_by) {
        vector_push(&watch->frame.points, {*path, NAN});
    } else if (!text_equal(*path, wanted->met_by->path)) {
        free(*path);
        *path = text_copy(wanted->met_by->path);
    }
}

static const struct counter_collection *collect(struct watch *watch)
{
    const struct counter_collection *collection =
        requested_counters_collect(&watch->requested, false);
    const struct counter_reading *readings = collection->readings.items;
    watch->frame.points.count = 0;
    for (size_t i = 0, next = 0; i < watch->requested.each.count; i++) {
        for (; next < collection->readings.count && readings[next].counter->path_index == i;
             next++) {
            const struct counter_reading *reading = &readings[next];
            double value = reading->has_value && isfinite(reading->value) ? reading->value : NAN;
            vector_push(&watch->frame.points, {reading->counter->path, value, reading->counter->id,
                                               reading->observations});
        }
        add_placeholder(watch, i);
    }
    vector_for_each (warning, &collection->warnings)
        answer_warn(&watch->display.answer, "%s", *warning);
    return collection;
}

// Processes are expected to come and go. Anything else that is missing is more likely mistyped.
static bool may_come_later(const struct watch *watch, size_t index)
{
    const struct counter_path *path = &watch->requested.each.items[index].path;
    if (watch->request->waits)
        return true;
    return counter_query_is_system_path(watch->requested.query, index) && path->instance &&
           (strchr(path->instance, '*') || counter_part_matches(path->object, "Process") ||
            counter_part_matches(path->object, "Thread"));
}

static struct error *check_at_start(struct watch *watch)
{
    for (size_t i = 0; i < watch->requested.each.count; i++) {
        struct error *err = requested_counters_check(&watch->requested, i);
        if (err && !may_come_later(watch, i))
            return counter_query_is_system_path(watch->requested.query, i)
                       ? err
                       : error_advice(err, "if its program has yet to start, add --wait%s",
                                      geteuid() ? ", and if it is another user's, run with sudo"
                                                : "");
        if (err)
            answer_warn(&watch->display.answer, "waiting for %s", err->message);
        error_destroy(err);
    }
    return NULL;
}

// Fails only if no path ever matched.
static struct error *check_at_end(struct watch *watch)
{
    bool any_was_met = false;
    vector_for_each (wanted, &watch->requested.each)
        any_was_met |= wanted->was_met;
    for (size_t i = 0; i < watch->requested.each.count; i++) {
        struct error *err = requested_counters_check(&watch->requested, i);
        if (!any_was_met)
            return err;
        if (err)
            answer_warn(&watch->display.answer, "never matched: %s", err->message);
        error_destroy(err);
    }
    return NULL;
}

static const struct counter_frame *read_on_the_beat(void *source)
{
    struct watch *watch = source;
    const struct counters_request *request = watch->request;
    struct cadence *cadence = &watch->cadence;
    if ((request->count && watch->frames++ == request->count) ||
        (request->duration_ns && cadence->tick >= request->duration_ns / cadence->interval_ns) ||
        !wait_for_tick(cadence, &watch->signals))
        return NULL;
    struct counter_frame *frame = &watch->frame;
    const struct counter_collection *collection = collect(watch);
    cadence_advance(cadence, collection->time_ns);
    frame->span_ns = collection->time_ns - cadence->start_ns - frame->time_ns;
    frame->time_ns += frame->span_ns;
    return frame;
}

static void finish(void *source)
{
    struct watch *watch = source;
    uint64_t missed = watch->cadence.missed;
    if (missed)
        answer_warn(&watch->display.answer,
                    "%s reading%s could not be taken in time, so the next covered longer; give a "
                    "longer interval, or fewer counters",
                    format_count(missed).text, plural(missed));
    watch->unmatched = check_at_end(watch);
}

struct error *watch_counters(const struct counters_request *request)
{
    CLEANUP(watch_deinit)
    struct watch watch = {request,
                          .display = {&request->display, true, &watch, read_on_the_beat, finish}};
    uint64_t interval_ns = watch.cadence.interval_ns = request->interval_ns ?: NS_PER_SECOND;
    TRY(check_counter_interval(interval_ns));
    if (request->duration_ns && request->duration_ns < interval_ns)
        return error_usage("--duration ends before the first reading; shorten --interval");
    TRY(requested_counters_init(&watch.requested, &request->list.paths,
                                &(struct counter_query_options){.forgets = true}));
    watch.signals = catch_stop_signals();

    const struct counter_collection *baseline = collect(&watch);
    watch.cadence.start_ns = baseline->time_ns;
    watch.display.epoch = (struct counter_epoch){EPOCH_UTC, baseline->wall_ns};
    TRY(check_at_start(&watch));
    answer_headline(&watch.display.answer, "every %s", format_duration(interval_ns).text);
    TRY(display_show(&watch.display));
    return take_pointer(watch.unmatched);
}
