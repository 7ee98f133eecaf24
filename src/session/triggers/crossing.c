#include "session/triggers/crossing.h"

// Collections are never quite on time, and three intervals of a second are to make three seconds.
#define SLACK_PARTS_OF_INTERVAL 10

bool crossing_update(struct crossing *crossing, struct crossing_reading reading, uint64_t hold_ns)
{
    bool goes_on = crossing->is_beyond && crossing->last_ns == reading.previous_ns;
    crossing->last_ns = reading.time_ns;
    crossing->is_beyond = reading.side == SIDE_BEYOND;
    if (reading.side == SIDE_NEAR)
        crossing->is_spent = false;
    if (!crossing->is_beyond)
        return false;
    if (!goes_on)
        crossing->since_ns = reading.spans_interval ? reading.previous_ns : reading.time_ns;
    uint64_t held_ns = reading.time_ns - crossing->since_ns;
    uint64_t slack_ns = (reading.time_ns - reading.previous_ns) / SLACK_PARTS_OF_INTERVAL;
    return !crossing->is_spent && held_ns + (held_ns ? slack_ns : 0) >= hold_ns;
}
