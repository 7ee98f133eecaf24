#include "counters/absence.h"

#include "base/text.h"
#include "counters/query.h"

static struct error *look_for(const char *path, struct error **ret_reason)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(counter_query_create(&path, 1, NULL, &query));
    counter_query_collect(query);
    *ret_reason = counter_query_check(query);
    return NULL;
}

struct error *check_counter_absence(const char *path, struct counter_absence *ret)
{
    *ret = (struct counter_absence){0};
    CLEANUP(counter_path_deinit) struct counter_path parsed = {0};
    TRY(counter_path_parse(path, &parsed));
    TRY(look_for(path, &ret->reason));
    if (!ret->reason)
        return NULL;
    // Instances come and go, and often have names that are alike.
    AUTO_FREE char *any_instance = text_format("\\%s(*)\\%s", parsed.object, parsed.counter);
    struct error *reason = NULL;
    error_destroy(look_for(any_instance, &reason));
    ret->is_likely_typo = reason && strstr(reason->message, "did you mean");
    error_destroy(reason);
    return NULL;
}
