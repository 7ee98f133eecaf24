#include "analysis/trigger_headline.h"

#include "base/numbers.h"

bool find_saved_range(const struct model *model, struct time_range *ret)
{
    uint64_t origin_ns = model_number_property(model, "overwritten_ns", 0);
    uint64_t from_ns = model_number_property(model, "saved_from_ns", 0),
             to_ns = model_number_property(model, "saved_to_ns", 0);
    *ret = (struct time_range){maximum(from_ns, origin_ns) - origin_ns, to_ns - origin_ns};
    return model_property(model, "saved_for") && to_ns >= origin_ns;
}

void add_trigger_headline(const struct model *model, struct answer *answer)
{
    const char *cause = model_property(model, "saved_for");
    struct time_range range;
    // A trigger whose range has been overwritten gets a warning instead.
    if (!find_saved_range(model, &range))
        return;
    // Rounded outwards, so that the range has the event that ends it.
    uint64_t from_ms = range.first_ns / NS_PER_MS, to_ms = range.last_ns / NS_PER_MS + 1;
    if (range.first_ns == range.last_ns)
        answer_headline(answer, "Saved for %s, at %.3f s", cause, (double)from_ms / 1000);
    else
        answer_headline(answer, "Saved for %s; see --from %.3fs --to %.3fs", cause,
                        (double)from_ms / 1000, (double)to_ms / 1000);
}
