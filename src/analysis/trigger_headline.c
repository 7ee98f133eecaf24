#include "analysis/trigger_headline.h"

#include "base/numbers.h"

static uint64_t read_time(const struct model *model, const char *name)
{
    return strtoull(model_property(model, name) ?: "0", NULL, 10);
}

void add_trigger_headline(const struct model *model, struct answer *answer)
{
    const char *cause = model_property(model, "saved_for");
    uint64_t origin_ns = read_time(model, "overwritten_ns");
    uint64_t from_ns = read_time(model, "saved_from_ns"), to_ns = read_time(model, "saved_to_ns");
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
