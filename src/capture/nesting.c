#include "capture/nesting.h"

#include "base/numbers.h"

// The depth at which a span of this kind is open, from 1; or 0.
static size_t find_open(const struct nesting *nesting, unsigned kind)
{
    size_t depth = nesting->depth;
    while (depth && nesting->open[depth - 1].kind != kind)
        depth--;
    return depth;
}

void nesting_enter(struct nesting *nesting, unsigned kind, uint32_t tag, uint64_t time_ns)
{
    // Nothing interrupts its own kind, so a span of this kind that is still open has lost its exit.
    size_t stale = find_open(nesting, kind);
    if (stale)
        nesting->depth = stale - 1;
    if (nesting->depth < MAX_NESTING)
        nesting->open[nesting->depth++] = (struct open_span){kind, tag, time_ns};
}

bool nesting_exit(struct nesting *nesting, unsigned kind, uint64_t time_ns, struct closed_span *ret)
{
    size_t depth = find_open(nesting, kind);
    if (!depth)
        return false;
    const struct open_span *span = &nesting->open[depth - 1];
    uint64_t duration_ns = time_ns - minimum(time_ns, span->start_ns);
    *ret = (struct closed_span){span->tag, span->start_ns, duration_ns,
                                duration_ns - minimum(duration_ns, span->nested_ns)};
    nesting->depth = depth - 1;
    if (nesting->depth)
        nesting->open[nesting->depth - 1].nested_ns += duration_ns;
    return true;
}

void nesting_reset(struct nesting *nesting)
{
    nesting->depth = 0;
}
