#include "plan/providers.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "abi/request.h"
#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "system/published/guid.h"

#define EXAMPLE "write NAME[:LEVEL[:ANY[:ALL]]], such as Acme.Storage:4:0x3"

// As in ETW, 0 is every level.
static struct error *parse_level(const char *text, uint64_t *ret)
{
    static const char *const names[] = {NULL, "critical", "error", "warning", "info", "verbose"};
    *ret = 0;
    if (text && isalpha((unsigned char)*text)) {
        unsigned level;
        TRY(parse_choice(text, names, ARRAY_COUNT(names), &level));
        *ret = level;
    } else if (text && *text && (!parse_integer(text, 10, ret) || *ret > EVERY_LEVEL)) {
        return error_usage("'%s' is no level; give from 1, critical, to 5, verbose", text);
    }
    *ret = *ret ?: EVERY_LEVEL;
    return NULL;
}

static struct error *parse_keywords(const char *text, uint64_t *ret)
{
    if (text && *text && !parse_integer(text, 10, ret))
        return error_usage("'%s' is no mask of keywords; give up to 64 bits, such as 0x3", text);
    return NULL;
}

struct kt_guid provider_named(const char *name)
{
    struct kt_guid guid = {0};
    // Windows' tools put a star before a name whose GUID is to be derived.
    if (!text_equal(name, "*") && !guid_parse(name, &guid))
        guid = kt_provider_guid(name + (*name == '*'));
    return guid;
}

struct error *provider_requests_add(struct provider_requests *requests, const char *text)
{
    AUTO_FREE char *name = text_copy(text);
    char *rest = name;
    if (!*strsep(&rest, ":"))
        return error_usage("'%s' names no provider; " EXAMPLE, text);
    struct kt_rule rule = {0};
    TRY(parse_level(strsep(&rest, ":"), &rule.level));
    TRY(parse_keywords(strsep(&rest, ":"), &rule.any));
    TRY(parse_keywords(strsep(&rest, ":"), &rule.all));
    if (rest)
        return error_usage("'%s' has too many parts; " EXAMPLE, text);
    if (requests->count == KT_MAX_RULES)
        return error_usage("a session takes at most %d providers; give '*' for all of them",
                           KT_MAX_RULES);
    rule.provider = provider_named(name);
    vector_push(requests, {take_pointer(name), rule});
    return NULL;
}

void name_filter_add(struct name_filter *filter, const char *name)
{
    vector_push(&filter->names, text_copy(name));
}

void name_filter_deinit(struct name_filter *filter)
{
    vector_for_each (name, &filter->names)
        free(*name);
    vector_deinit(&filter->names);
}

static bool name_filter_passes(const struct name_filter *filter, const char *event)
{
    vector_for_each (name, &filter->names)
        if (strcasecmp(*name, event) == 0)
            return filter->keeps_them;
    return !filter->keeps_them;
}

bool provider_requests_keep(const struct provider_requests *requests, const char *provider,
                            const char *event, const struct kt_entry *entry)
{
    if (entry->kind != KT_ENTRY_EVENT)
        return true;
    struct kt_guid guid = kt_provider_guid(provider);
    vector_for_each (request, requests)
        if (kt_rule_names(&request->rule, &guid) &&
            kt_rule_passes(&request->rule, entry->level, entry->keywords) &&
            name_filter_passes(&request->filter, event))
            return true;
    return false;
}

void provider_requests_deinit(struct provider_requests *requests)
{
    vector_for_each (request, requests) {
        free(request->name);
        name_filter_deinit(&request->filter);
    }
    vector_deinit(requests);
}
