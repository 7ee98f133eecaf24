// The _Total instance. A cumulative total grows by its members' changes, and is not the sum of
// their counts, which would jump whenever one came or went.
#include "counters/tracker.h"

struct sum {
    uint64_t value, base;
    size_t members;
    bool any_known, any_unknown, went_back;
};

static void add_member(struct sum *sum, const struct counter_definition *definition,
                       const struct slot_value *member, bool counts_in_full)
{
    sum->any_unknown |= member->now.presence == COUNTER_UNKNOWN;
    if (member->now.presence != COUNTER_KNOWN)
        return;
    sum->any_known = true;
    struct counter_raw from = {0};
    if (!counts_in_full) {
        if (member->before.presence != COUNTER_KNOWN)
            return;
        from = member->before;
        if (counter_went_back(definition, &from, &member->now)) {
            sum->went_back = true;
            return;
        }
    }
    sum->value += member->now.value - from.value;
    sum->base += member->now.base - from.base;
    sum->members++;
}

static void sum_counter(const struct counter_definition *definition, size_t position,
                        const struct observed_instance *members, size_t count,
                        struct slot_value *total)
{
    bool carries_on =
        counter_is_cumulative(definition->formula) && total->before.presence == COUNTER_KNOWN;
    struct sum sum = {0};
    for (const struct observed_instance *member = members; member < members + count; member++)
        if (!member->instance.not_in_total)
            add_member(&sum, definition, &member->slot->values.items[position],
                       !carries_on || (member->instance.is_new && !member->slot->continues));
    if (!sum.any_known) {
        total->now.presence = sum.any_unknown ? COUNTER_UNKNOWN : COUNTER_ABSENT;
        return;
    }
    if (definition->is_share && sum.members)
        sum.value /= sum.members;
    struct counter_raw start = carries_on ? total->before : (struct counter_raw){0};
    total->now = counter_known(start.value + sum.value, start.base + sum.base);
    if (sum.went_back || !sum.members)
        total->before.presence = COUNTER_UNKNOWN;
}

void tracker_sum_total(const struct tracker *tracker,
                       const struct observed_instance *observed_instances, size_t count)
{
    struct instance_slot *total = observed_instances[count - 1].slot;
    for (size_t i = 0; i < tracker->counters.count; i++) {
        const struct counter_definition *definition = tracker->counters.items[i];
        if (!definition->is_label && definition->formula != COUNTER_ELAPSED)
            sum_counter(definition, i, observed_instances, count - 1, &total->values.items[i]);
    }
}
