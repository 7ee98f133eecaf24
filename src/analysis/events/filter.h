// The events that a question is about.
#pragma once

#include "analysis/selection.h"
#include "base/text.h"
#include "model/conditions.h"

// As a recording asks for a provider. A level or mask of 0 asks for everything.
struct provider_pattern {
    const char *name;
    uint64_t level, any, all;
};

struct type_verdict {
    enum {
        TYPE_UNJUDGED,
        TYPE_PASSES,
        TYPE_FAILS
    } verdict;
    const int *fields; // For each condition, the index of its field.
};

// A zeroed one, with `where` set, passes every event. Names are patterns, in any letter case.
struct event_filter {
    const struct sample_filter *where;
    VECTOR(struct provider_pattern) providers;
    struct text_vector events; // NAME or PROVIDER:NAME.
    uint64_t level, keywords;
    VECTOR(struct field_condition) conditions;
    struct short_text (*guid_of)(const char *provider); // Its other name. May be NULL.

    VECTOR(struct type_verdict) verdicts;
    struct buffer scratch;
    struct arena arena;
};

void event_filter_deinit(struct event_filter *filter);

// `text` is such as bytes>=4096 or path~*.log.
MUST_CHECK struct error *event_filter_add_condition(struct event_filter *filter, const char *text);

bool event_filter_is_empty(const struct event_filter *filter);
bool event_filter_allows(struct event_filter *filter, const struct stream_event *event,
                         const struct event_thread *thread);
// What was lost is not known, so only where and when can rule a loss out.
bool event_filter_allows_loss(const struct event_filter *filter, const struct trace_incident *loss,
                              const struct event_thread *thread);

uint64_t count_events(const struct model *model, const struct sample_filter *where);

// Warns of each name in the filter that none of the store's types has.
void event_filter_warn_of_names(const struct event_filter *filter, const struct event_store *store,
                                struct answer *answer);
// The same for one name of a field.
void warn_of_unknown_field(const char *name, const struct event_store *store,
                           struct answer *answer);
