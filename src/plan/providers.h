// Which of the events that programs publish a recording asks for.
#pragma once

#include "abi/memory.h"
#include "base/error.h"
#include "base/vector.h"

#define EVERY_LEVEL 255

// A zeroed filter passes every event.
struct name_filter {
    VECTOR(char *) names; // Event names, in any letter case.
    bool keeps_them;      // If false, the filter keeps all events but these.
};

struct provider_request {
    char *name; // As the user wrote it: a name, a GUID, or * for every provider.
    struct kt_rule rule;
    struct name_filter filter;
};

struct provider_requests VECTOR_OF(struct provider_request);

// Keeps a copy of `name`.
void name_filter_add(struct name_filter *filter, const char *name);
void name_filter_deinit(struct name_filter *filter);

// `name` is as in a request.
struct kt_guid provider_named(const char *name);

// `text` is NAME[:LEVEL[:ANY[:ALL]]].
MUST_CHECK struct error *provider_requests_add(struct provider_requests *requests,
                                               const char *text);
// Programs apply only the rules, so the recorder asks this of each kind of event that they send.
bool provider_requests_keep(const struct provider_requests *requests, const char *provider,
                            const char *event, const struct kt_entry *entry);
void provider_requests_deinit(struct provider_requests *requests);
