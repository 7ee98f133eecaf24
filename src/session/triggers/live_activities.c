#include "session/triggers/live_activities.h"

// A session runs for days, and a program may never stop what it starts.
#define MAX_UNPAIRED 250000

void live_activities_deinit(struct live_activities *activities)
{
    activity_pairing_deinit(&activities->starts);
    activity_pairing_deinit(&activities->early_stops);
}

bool live_activities_add(struct live_activities *activities, uint64_t from_ns,
                         const struct stream_event *event, struct activity_end *end,
                         uint64_t *ret_duration_ns)
{
    // A start whose stop was passed over would be paired with a later one of its id.
    if (from_ns != activities->from_ns ||
        activities->starts.open_count + activities->early_stops.open_count > MAX_UNPAIRED) {
        live_activities_deinit(activities);
        *activities = (struct live_activities){.from_ns = from_ns};
    }
    end->kind = activity_kind_of(&activities->starts, event);
    struct activity_end other;
    if (event->type->opcode == OPCODE_STOP) {
        if (!activity_stop(&activities->starts, end, &other)) {
            activity_start(&activities->early_stops, end);
            return false;
        }
        *ret_duration_ns = activity_duration_ns(&other, end);
        return true;
    }
    if (!activity_stop(&activities->early_stops, end, &other) || other.time_ns < end->time_ns) {
        activity_start(&activities->starts, end);
        return false;
    }
    *ret_duration_ns = activity_duration_ns(end, &other);
    *end = other;
    return true;
}
