// The part of the watcher that is about counters.
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "counters/object.h"
#include "session/triggers/crossing.h"
#include "session/triggers/watcher.h"

// A condition that one counter can meet.
struct interest {
    struct trigger *trigger;
    const char *path;
    unsigned only_pid; // Or 0.
    unsigned pid;      // Whose the counter was at its last reading.
    struct crossing crossing;
    struct interest *next; // In the same counter.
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

static bool is_of_interest(const struct plan *plan, const struct counter *counter,
                           struct interest *interest)
{
    const struct condition *condition = interest->trigger->candidates.condition;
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
        interest->only_pid = (unsigned)strtoul(colon + 1, NULL, 10);
    return came_by_same_instance(plan, &path, counter);
}

static void *choose_counter(void *context, const struct counter *counter)
{
    struct watcher *watcher = context;
    struct interest *first = NULL;
    for (size_t i = watcher->options->conditions.count; i-- > 0;) {
        struct interest interest = {&watcher->triggers[i], .next = first};
        if (!is_of_interest(watcher->plan, counter, &interest))
            continue;
        interest.path = arena_copy_text(&watcher->counter_arena, counter->path);
        first = arena_copy(&watcher->counter_arena, &interest, sizeof(interest));
    }
    return first;
}

static void fire(struct watcher *watcher, struct sender *sender, const struct interest *interest,
                 const struct watched_reading *reading)
{
    const struct condition *condition = interest->trigger->candidates.condition;
    struct firing firing = {condition, interest->crossing.since_ns, reading->time_ns, reading->pid};
    AUTO_FREE char *held =
        text_format(" after %s", format_duration(firing.time_ns - firing.began_ns).text);
    snprintf(firing.cause, sizeof(firing.cause),
             fabs(reading->value) < 1e4 ? "%s = %.4g%s" : "%s = %.0f%s", interest->path,
             reading->value, condition->hold_ns ? held : "");
    watcher_fire(watcher, sender, interest->trigger, &firing);
}

static void see_reading(void *context, struct sender *sender, const struct watched_reading *reading)
{
    struct watcher *watcher = context;
    for (struct interest *interest = reading->interest; interest; interest = interest->next) {
        if (interest->only_pid && interest->only_pid != reading->pid)
            continue;
        // Another process has taken over the path, and makes crossings of its own.
        if (interest->pid != reading->pid)
            interest->crossing = (struct crossing){0};
        interest->pid = reading->pid;
        const struct condition *condition = interest->trigger->candidates.condition;
        enum crossing_side side = !reading->has_value ? SIDE_UNKNOWN
                                  : real_meets(condition->comparisons, reading->value) ? SIDE_BEYOND
                                                                                       : SIDE_NEAR;
        struct crossing_reading step = {side, reading->time_ns, reading->previous_ns,
                                        reading->spans_interval};
        if (crossing_update(&interest->crossing, step, condition->hold_ns) &&
            watcher_admits(watcher, interest->trigger, reading->time_ns)) {
            interest->crossing.is_spent = true;
            fire(watcher, sender, interest, reading);
        }
    }
}

void watcher_watch_counters(struct watcher *watcher)
{
    watcher->counters = (struct counter_watch){choose_counter, see_reading, watcher};
}
