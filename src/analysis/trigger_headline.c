#include "analysis/trigger_headline.h"

#include "base/numbers.h"

void add_trigger_headline(const struct model *model, struct answer *answer)
{
    const char *cause = model_property(model, "saved_for");
    uint64_t origin_ns = model_number_property(model, "overwritten_ns", 0);
    uint64_t from_ns = model_number_property(model, "saved_from_ns", 0),
             to_ns = model_number_property(model, "saved_to_ns", 0);
    // One that has been overwritten has a warning instead.
    if (!cause || to_ns < origin_ns)
        return;
    // Rounded outwards, so that the range has the event that ends it.
    uint64_t from_ms = (maximum(from_ns, origin_ns) - origin_ns) / NS_PER_MS;
    uint64_t to_ms = (to_ns - origin_ns) / NS_PER_MS + 1;
    if (from_ns == to_ns)
        answer_headline(answer, "Saved for %s, at %.3f s", cause, (double)from_ms / 1000);
    else
        answer_headline(answer, "Saved for %s; see --from %.3fs --to %.3fs", cause,
                        (double)from_ms / 1000, (double)to_ms / 1000);
}
