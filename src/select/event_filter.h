// The filters that apply only to events, in addition to those of the selection.
#pragma once

#include "base/text.h"
#include "model/conditions.h"
#include "select/selection.h"

#define DURATION_FIELD "duration_ns"

// Names a provider as `record --provider` does. A level or mask of 0 asks for everything.
struct provider_pattern {
    const char *name;
    uint64_t level, any, all;
};

// A zeroed one passes every event. Names are patterns, in any letter case.
struct event_filter {
    VECTOR(struct provider_pattern) providers;
    struct text_vector events; // NAME or PROVIDER:NAME.
    uint64_t level, keywords;
    VECTOR(struct field_condition) conditions;
    VECTOR(struct field_condition) words; // Each has no field, and asks for equality.
    bool has_slower_than;
    uint64_t slower_than_ns;
    struct short_text (*guid_of)(const char *provider); // Gives a provider's GUID. May be NULL.
    struct arena arena;
};

void event_filter_deinit(struct event_filter *filter);

// `text` is such as bytes>=4096 or path~*.log.
MUST_CHECK struct error *event_filter_add_condition(struct event_filter *filter, const char *text);

// `text` is a list of words, separated by spaces.
MUST_CHECK struct error *event_filter_add_words(struct event_filter *filter, const char *text);
// Whether each word is in the event's name or its thread's, is in a field of text, or equals
// another.
bool event_has_words(const struct event_filter *filter, const struct stream_event *event,
                     const char *thread, struct buffer *scratch);

bool event_filter_is_empty(const struct event_filter *filter);
// True with --slower-than, or with a condition on DURATION_FIELD, which every event with a duration
// has.
bool event_filter_tests_duration(const struct event_filter *filter);
// Whether the type's names, level and keywords pass.
bool event_filter_allows_type(const struct event_filter *filter, const struct event_type *type);
// `pattern` is NAME or PROVIDER:NAME.
bool event_type_matches(const char *pattern, const struct event_type *type);

// Warns of each name in the filter that none of the types has.
void event_filter_warn_of_names(const struct event_filter *filter, const struct event_types *types,
                                struct answer *answer);
// Warns if none of the types has a field of this name.
void warn_of_unknown_field(const char *name, const struct event_types *types,
                           struct answer *answer);
