#include "session/triggers/watcher.h"

#include <errno.h>

#include "capture/event_messages.h"
#include "session/marks.h"

static const struct event_field trigger_fields[] = {
    {"condition", FIELD_TEXT}, {"cause", FIELD_TEXT},   {"held_ns", FIELD_UNSIGNED},
    {"pid", FIELD_UNSIGNED},   {"tid", FIELD_UNSIGNED},
};
static const struct event_type trigger_type = {
    OWN_PROVIDER, "trigger", .field_count = ARRAY_COUNT(trigger_fields), .fields = trigger_fields};

void watcher_init(struct watcher *watcher, const struct trigger_options *options,
                  const struct plan *plan)
{
    // Events at time 0 describe the state in which the recording began, so they must not fire.
    *watcher = (struct watcher){options, plan, .armed_from_ns = 1};
    size_t count = options->conditions.count;
    watcher->triggers = arena_allocate(&watcher->arena, count * sizeof(*watcher->triggers));
    for (size_t i = 0; i < count; i++)
        watcher->triggers[i].candidates.condition = &options->conditions.items[i];
    watcher_watch_events(watcher);
    watcher_watch_counters(watcher);
}

void watcher_deinit(struct watcher *watcher)
{
    for (size_t i = 0; watcher->options && i < watcher->options->conditions.count; i++) {
        candidates_deinit(&watcher->triggers[i].candidates);
        live_activities_deinit(&watcher->triggers[i].activities);
    }
    event_watch_deinit(&watcher->events);
    counter_watch_deinit(&watcher->counters);
    arena_deinit(&watcher->counter_arena);
    vector_deinit(&watcher->firings);
    vector_deinit(&watcher->scratch);
    arena_deinit(&watcher->arena);
}

struct watches watcher_watches(struct watcher *watcher)
{
    struct watches watches = {0};
    vector_for_each (condition, &watcher->options->conditions) {
        if (condition->kind == CONDITION_EVENT)
            watches.events = &watcher->events;
        else
            watches.counters = &watcher->counters;
    }
    return watches;
}

bool watcher_admits(const struct watcher *watcher, const struct trigger *trigger, uint64_t time_ns)
{
    return time_ns >= watcher->armed_from_ns ||
           (time_ns <= watcher->joinable_until_ns && trigger->last_save != watcher->save_count);
}

static void ask_for_save(struct watcher *watcher, const struct firing *firing)
{
    const struct trigger_options *options = watcher->options;
    vector_push(&watcher->firings, *firing);
    watcher->joinable_until_ns = firing->time_ns + options->after_ns;
    watcher->armed_from_ns = ++watcher->save_count < options->max_saves
                                 ? watcher->joinable_until_ns + options->cool_down_ns + 1
                                 : UINT64_MAX;
}

static bool can_event_still_join(const struct watcher *watcher)
{
    for (size_t i = 0; i < watcher->options->conditions.count; i++)
        if (watcher->options->conditions.items[i].kind == CONDITION_EVENT &&
            watcher->triggers[i].last_save != watcher->save_count)
            return true;
    return false;
}

void watcher_fire(struct watcher *watcher, struct sender *sender, struct trigger *trigger,
                  const struct firing *firing)
{
    if (firing->time_ns >= watcher->armed_from_ns)
        ask_for_save(watcher, firing);
    trigger->last_save = watcher->save_count;
    if (!can_event_still_join(watcher))
        watcher->events.from_ns = watcher->armed_from_ns;

    const struct event_value values[] = {event_text(firing->condition->text),
                                         event_text(firing->cause),
                                         event_number(firing->time_ns - firing->began_ns),
                                         event_number(firing->pid), event_number(firing->tid)};
    own_event_add(sender, &trigger_type, &watcher->trigger_layout, firing->time_ns, values);
}

// An event that has not happened is no news, unless one with nearly its name has.
void watcher_warn_of_unmet(struct watcher *watcher, warning_sink *warn)
{
    for (size_t i = 0; i < watcher->options->conditions.count; i++) {
        struct candidates *candidates = &watcher->triggers[i].candidates;
        if (candidates->condition->kind != CONDITION_EVENT)
            continue;
        struct error *err = candidates_explain(candidates, "there was no", "");
        if (err && (err->number != ENOENT || strstr(err->message, "did you mean")))
            warn("--save-when '%s' never fired: %s", candidates->condition->text, err->message);
        error_destroy(err);
    }
}
