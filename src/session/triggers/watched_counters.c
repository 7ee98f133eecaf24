// The part of the watcher that is about counters.
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "counters/object.h"
#include "session/triggers/crossing.h"
#include "session/triggers/watcher.h"

// A condition that one counter can meet.
struct subscription {
    struct trigger *trigger;
    const char *path;
    unsigned only_pid; // 0 for any process.
    unsigned pid;      // The counter's process at its last reading.
    struct crossing crossing;
    struct subscription *next; // The next condition on the same counter.
};

// A path can also name an instance by its pid or an alias, which only the query understands. But
// such paths of conditions are its first, so the counter has come in by one that says the same.
static bool came_by_same_instance(const struct plan *plan, const struct counter_path *path,
                                  const struct counter *counter)
{
    CLEANUP(counter_path_deinit) struct counter_path first = {0};
    error_destroy(counter_path_parse(plan->counters.paths.items[counter->path_index], &first));
    return first.instance && path->instance && !strcasecmp(first.instance, path->instance) &&
           first.index == path->index && counter_part_matches(path->object, counter->name.object) &&
           counter_part_matches(path->counter, counter->name.counter);
}

static bool condition_applies(const struct plan *plan, const struct counter *counter,
                              struct subscription *subscription)
{
    const struct condition *condition = subscription->trigger->candidates.condition;
    if (condition->kind != CONDITION_COUNTER)
        return false;
    CLEANUP(counter_path_deinit) struct counter_path path = {0};
    error_destroy(counter_path_parse(condition->path, &path));
    free(take_pointer(path.computer));
    // "Any process above 90" is not about their sum.
    if (counter->is_total && (!path.instance || strcasecmp(path.instance, COUNTER_TOTAL) != 0))
        return false;
    if (counter_path_matches(&path, &counter->name))
        return true;
    const char *colon = path.instance ? strrchr(path.instance, ':') : NULL;
    if (colon && !colon[1 + strspn(colon + 1, "0123456789")])
        subscription->only_pid = (unsigned)strtoul(colon + 1, NULL, 10);
    return came_by_same_instance(plan, &path, counter);
}

static void *choose_counter(void *context, const struct counter *counter)
{
    struct watcher *watcher = context;
    struct subscription *first = NULL;
    for (size_t i = watcher->options->conditions.count; i-- > 0;) {
        struct subscription subscription = {&watcher->triggers[i], .next = first};
        if (!condition_applies(watcher->plan, counter, &subscription))
            continue;
        subscription.path = arena_copy_text(&watcher->counter_arena, counter->path);
        first = arena_copy(&watcher->counter_arena, &subscription, sizeof(subscription));
    }
    return first;
}

static void fire(struct watcher *watcher, struct sender *sender,
                 const struct subscription *subscription, const struct watched_reading *reading)
{
    const struct condition *condition = subscription->trigger->candidates.condition;
    struct firing firing = {condition, subscription->crossing.since_ns, reading->time_ns,
                            reading->pid};
    AUTO_FREE char *held =
        text_format(" after %s", format_duration(firing.time_ns - firing.began_ns).text);
    snprintf(firing.cause, sizeof(firing.cause),
             fabs(reading->value) < 1e4 ? "%s = %.4g%s" : "%s = %.0f%s", subscription->path,
             reading->value, condition->hold_ns ? held : "");
    watcher_fire(watcher, sender, subscription->trigger, &firing);
}

static void see_reading(void *context, struct sender *sender, const struct watched_reading *reading)
{
    struct watcher *watcher = context;
    for (struct subscription *subscription = reading->cookie; subscription;
         subscription = subscription->next) {
        if (subscription->only_pid && subscription->only_pid != reading->pid)
            continue;
        // Another process has taken over the path, and makes crossings of its own.
        if (subscription->pid != reading->pid)
            subscription->crossing = (struct crossing){0};
        subscription->pid = reading->pid;
        const struct condition *condition = subscription->trigger->candidates.condition;
        enum crossing_side side = !reading->has_value ? SIDE_UNKNOWN
                                  : real_meets(condition->comparisons, reading->value) ? SIDE_BEYOND
                                                                                       : SIDE_NEAR;
        struct crossing_reading step = {side, reading->time_ns, reading->previous_ns,
                                        reading->spans_interval};
        if (crossing_update(&subscription->crossing, step, condition->hold_ns) &&
            watcher_admits(watcher, subscription->trigger, reading->time_ns)) {
            subscription->crossing.is_spent = true;
            fire(watcher, sender, subscription, reading);
        }
    }
}

void watcher_watch_counters(struct watcher *watcher)
{
    watcher->counters = (struct counter_watch){choose_counter, see_reading, watcher};
}
