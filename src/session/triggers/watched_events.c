// The part of the watcher that is about events.
#include <stdio.h>

#include "base/text.h"
#include "session/triggers/watcher.h"

#define MAX_QUOTED_SIZE 200

// A condition that events of one type can meet.
struct subscription {
    struct trigger *trigger;
    const struct event_type *type;
    uint32_t type_number;
    bool is_paired; // The condition is about the duration of the activity that these start or stop.
    int fields[MAX_COMPARISONS];
    struct subscription *next; // The next condition on the same type.
};

// Returns false unless the comparison is of whole numbers, and some number can satisfy it.
static bool make_gate(const struct field_condition *comparison, const struct event_field *field,
                      struct event_gate *ret)
{
    enum field_comparison sign = comparison->comparison;
    if (!comparison->is_integer || sign == COMPARE_MATCHES || field_is_variable(field) ||
        field->kind == FIELD_FLOAT || field->kind == FIELD_DOUBLE)
        return false;
    __int128 wanted = comparison->integer;
    __int128 low = field->kind == FIELD_SIGNED ? INT64_MIN : 0, high = low + UINT64_MAX;
    if (wanted < low || wanted > high)
        return false;
    if (sign == COMPARE_UNEQUAL) {
        low = wanted + 1;
        high = wanted + UINT64_MAX;
    }
    if (sign == COMPARE_EQUAL || sign == COMPARE_ABOVE || sign == COMPARE_AT_LEAST)
        low = wanted + (sign == COMPARE_ABOVE);
    if (sign == COMPARE_EQUAL || sign == COMPARE_BELOW || sign == COMPARE_AT_MOST)
        high = wanted - (sign == COMPARE_BELOW);
    ret->low = (uint64_t)low;
    ret->width = (uint64_t)(high - low);
    return low <= high;
}

// An event has to meet all the comparisons, so any one of them will do.
static bool find_gate(const struct subscription *subscription, struct event_gate *ret)
{
    const struct condition *condition = subscription->trigger->candidates.condition;
    for (unsigned i = 0; i < condition->comparison_count; i++) {
        ret->field = (unsigned)subscription->fields[i];
        if (make_gate(&condition->comparisons[i], &subscription->type->fields[ret->field], ret))
            return true;
    }
    return false;
}

static struct watched_type choose_type(void *context, const struct event_type *type)
{
    struct watcher *watcher = context;
    size_t condition_count = watcher->options->conditions.count, count = 0;
    struct event_gate *gates = arena_allocate(&watcher->arena, condition_count * sizeof(*gates));
    struct subscription *first = NULL;
    bool all_have_gates = true;
    watcher->type_count++;
    for (size_t i = condition_count; i-- > 0;) {
        struct subscription subscription = {&watcher->triggers[i], type, watcher->type_count,
                                            .next = first};
        if (!candidates_offer(&subscription.trigger->candidates, type, subscription.fields))
            continue;
        for (unsigned k = 0; k < MAX_COMPARISONS; k++)
            subscription.is_paired |= subscription.fields[k] == ACTIVITY_DURATION;
        first = arena_copy(&watcher->arena, &subscription, sizeof(subscription));
        all_have_gates &= !first->is_paired && find_gate(first, &gates[count++]);
    }
    return (struct watched_type){first, gates, all_have_gates ? count : 0};
}

static void append_value(struct buffer *text, const struct event_field *field,
                         struct event_value value)
{
    if (field->kind == FIELD_TEXT)
        buffer_printf(text, "\"%.*s\"", (int)minimum(value.size, (uint64_t)MAX_QUOTED_SIZE),
                      value.size ? (const char *)value.data : "");
    else if (field_is_variable(field))
        buffer_append_text(text, "[...]");
    else if (field->kind == FIELD_UNSIGNED && text_ends_with(field->name, "_ns"))
        buffer_append_text(text, format_duration(value.number).text);
    else
        append_field_number(text, field->kind, value.number);
}

static __attribute__((noinline)) void fire(struct watcher *watcher, struct sender *sender,
                                           const struct subscription *subscription,
                                           const struct watched_event *event)
{
    const struct condition *condition = subscription->trigger->candidates.condition;
    const struct event_type *type = subscription->type;
    AUTO_VECTOR struct buffer cause = {0};
    buffer_printf(&cause, "%s:%s", type->provider, type->name);
    uint64_t shown = 0;
    for (unsigned i = 0; i < condition->comparison_count; i++) {
        int field = subscription->fields[i];
        if (field < 0 || shown >> field & 1)
            continue;
        buffer_printf(&cause, "%s %s=", shown ? "," : " with", type->fields[field].name);
        append_value(&cause, &type->fields[field], event->values[field]);
        shown |= UINT64_C(1) << field;
    }
    struct firing firing = {condition, event->time_ns, event->time_ns, event->pid, event->tid};
    int duration = event_type_duration_field(type);
    if (duration >= 0 && type->fields[duration].kind == FIELD_UNSIGNED)
        firing.lasted_ns = minimum(event->values[duration].number, event->time_ns);
    snprintf(firing.cause, sizeof(firing.cause), "%s", buffer_text(&cause));
    watcher_fire(watcher, sender, subscription->trigger, &firing);
}

static bool meets(struct watcher *watcher, const struct subscription *subscription,
                  const struct event_value *values)
{
    const struct condition *condition = subscription->trigger->candidates.condition;
    for (unsigned i = 0; i < condition->comparison_count; i++)
        if (subscription->fields[i] != ACTIVITY_DURATION &&
            !field_condition_holds(&condition->comparisons[i],
                                   &subscription->type->fields[subscription->fields[i]],
                                   values[subscription->fields[i]], &watcher->scratch))
            return false;
    return true;
}

static void see_activity(struct watcher *watcher, struct sender *sender,
                         const struct subscription *subscription, const struct watched_event *event)
{
    const struct event_type *type = subscription->type;
    struct activity_end end = {event->time_ns,
                               event->values[0].number,
                               .process = event->pid,
                               .thread = event->tid,
                               .pid = event->pid,
                               .tid = event->tid,
                               .is_left_out = type->opcode == OPCODE_STOP &&
                                              !meets(watcher, subscription, event->values)};
    uint64_t duration_ns;
    if (!live_activities_add(
            &subscription->trigger->activities, watcher->events.from_ns,
            &(struct stream_event){.type = type, .type_id = subscription->type_number}, &end,
            &duration_ns) ||
        end.is_left_out || !watcher_admits(watcher, subscription->trigger, end.time_ns))
        return;
    const struct condition *condition = subscription->trigger->candidates.condition;
    for (unsigned i = 0; i < condition->comparison_count; i++)
        if (!*condition->comparisons[i].field &&
            !real_meets(&condition->comparisons[i], (double)duration_ns))
            return;
    struct firing firing = {condition, end.time_ns, end.time_ns, end.pid, end.tid, duration_ns};
    snprintf(firing.cause, sizeof(firing.cause), "%s:%s with duration_ns=%s", type->provider,
             type->name, format_duration(duration_ns).text);
    watcher_fire(watcher, sender, subscription->trigger, &firing);
}

static void see_event(void *context, struct sender *sender, void *cookie,
                      const struct watched_event *event)
{
    struct watcher *watcher = context;
    for (const struct subscription *subscription = cookie; subscription;
         subscription = subscription->next)
        if (subscription->is_paired)
            see_activity(watcher, sender, subscription, event);
        else if (meets(watcher, subscription, event->values) &&
                 watcher_admits(watcher, subscription->trigger, event->time_ns))
            fire(watcher, sender, subscription, event);
}

void watcher_watch_events(struct watcher *watcher)
{
    watcher->events = (struct event_watch){choose_type, see_event, watcher, watcher->armed_from_ns};
}
