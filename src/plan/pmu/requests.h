// The profile sources that a plan asks for, by name.
#pragma once

#include "base/arena.h"
#include "pmu/catalog.h"

#define MAX_PMC_EVENTS 4

struct overflow_request {
    const char *source;
    uint64_t interval; // In the source's unit; 0 for its default.
};

// A zeroed struct asks for nothing. The requests keep their own copy of every name.
struct pmu_requests {
    VECTOR(struct overflow_request) sampled;
    struct text_vector counted; // The sources that are read together.
    // The kernel events that they are read on: groups, or SUBSYSTEM:EVENT.
    struct text_vector counted_on;
    struct pmu_additions additions;
    struct arena arena;
};

void pmu_requests_deinit(struct pmu_requests *requests);

// A name that is there already is not added again, but takes an interval that is not 0.
void pmu_requests_sample(struct pmu_requests *requests, const char *source, uint64_t interval);
void pmu_requests_count(struct pmu_requests *requests, const char *source);
MUST_CHECK struct error *pmu_requests_count_on(struct pmu_requests *requests, const char *event);

// `text` is SOURCE[@INTERVAL],... as for -e.
MUST_CHECK struct error *pmu_requests_parse_sampled(struct pmu_requests *requests,
                                                    const char *text);
// `text` is SOURCE,...[@EVENT,...] as for --pmc.
MUST_CHECK struct error *pmu_requests_parse_counted(struct pmu_requests *requests,
                                                    const char *text);

// Event files are normally read when a source is looked up. This finds a bad file in a plan that
// looks up no source.
MUST_CHECK struct error *pmu_requests_check_unused_files(const struct pmu_requests *requests);

static inline bool pmu_requests_any(const struct pmu_requests *requests)
{
    return requests->sampled.count || requests->counted.count;
}
