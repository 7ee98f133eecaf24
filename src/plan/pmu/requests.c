#include "plan/pmu/requests.h"

#include <strings.h>

#include "base/parse.h"
#include "base/text.h"

void pmu_requests_deinit(struct pmu_requests *requests)
{
    vector_deinit(&requests->sampled);
    vector_deinit(&requests->counted);
    vector_deinit(&requests->counted_on);
    vector_deinit(&requests->additions.definitions);
    vector_deinit(&requests->additions.event_files);
    arena_deinit(&requests->arena);
}

void pmu_requests_sample(struct pmu_requests *requests, const char *source, uint64_t interval)
{
    vector_for_each (request, &requests->sampled) {
        if (strcasecmp(request->source, source) == 0) {
            request->interval = interval ?: request->interval;
            return;
        }
    }
    vector_push(&requests->sampled, {arena_copy_text(&requests->arena, source), interval});
}

static void add_name(struct pmu_requests *requests, struct text_vector *names, const char *name)
{
    vector_for_each (known, names)
        if (strcasecmp(*known, name) == 0)
            return;
    vector_push(names, arena_copy_text(&requests->arena, name));
}

void pmu_requests_count(struct pmu_requests *requests, const char *source)
{
    add_name(requests, &requests->counted, source);
}

struct error *pmu_requests_count_on(struct pmu_requests *requests, const char *event)
{
    add_name(requests, &requests->counted_on, event);
    if (requests->counted_on.count > MAX_PMC_EVENTS)
        return error_usage("counters can be read on up to %d events, and %s is one more; leave "
                           "one out",
                           MAX_PMC_EVENTS, event);
    return NULL;
}

// Like strsep, but a comma between slashes, as in cpu/event=1,umask=2/, separates nothing. The
// second slash is optional, so a slash that is followed by more than modifiers belongs to the next
// source: msr/tsc,msr/smi.
static char *next_source(char **rest)
{
    char *start = *rest;
    if (!start)
        return NULL;
    char *opening = start + strcspn(start, ",/");
    char *closing = *opening == '/' ? strchr(opening + 1, '/') : NULL;
    if (closing && strchr(",@", closing[1 + strspn(closing + 1, ":ukp")]))
        *rest = closing;
    strsep(rest, ",");
    return start;
}

struct error *pmu_requests_parse_sampled(struct pmu_requests *requests, const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    for (char *after; (after = next_source(&rest));) {
        const char *source = strsep(&after, "@");
        uint64_t interval = 0;
        if (after)
            TRY(parse_count(after, &interval));
        if (!*source || (after && !interval))
            return error_usage("'%s' is not SOURCE[@INTERVAL]; give one such as cycles@1000000",
                               text);
        pmu_requests_sample(requests, source, interval);
    }
    return NULL;
}

struct error *pmu_requests_parse_counted(struct pmu_requests *requests, const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    char *events = copy, *sources = strsep(&events, "@");
    bool has_gap = false;
    for (const char *source; (source = next_source(&sources)); has_gap |= !*source)
        pmu_requests_count(requests, source);
    for (const char *event; (event = strsep(&events, ",")); has_gap |= !*event)
        TRY(pmu_requests_count_on(requests, event));
    return has_gap ? error_usage("'%s' is not SOURCE,...[@EVENT,...]; give one such as "
                                 "cycles,instructions@cswitch",
                                 text)
                   : NULL;
}

struct error *pmu_requests_check_unused_files(const struct pmu_requests *requests)
{
    if (pmu_requests_any(requests) || !requests->additions.event_files.count)
        return NULL;
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    return pmu_catalog_create(&requests->additions, &catalog);
}
