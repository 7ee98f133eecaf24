#include "base/text.h"
#include "counters/absence.h"
#include "counters/query.h"
#include "session/triggers/needs.h"
#include "system/processes.h"

// \Process(server) is the first of that name, which need not be the one that is recorded.
static struct error *check_namesake(const char *path, const struct plan *plan)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    if (plan->pids.count != 1 || strpbrk(path, "*:"))
        return NULL;
    TRY(counter_query_create(&path, 1, NULL, &query));
    unsigned pid = plan->pids.items[0];
    struct task_status target;
    vector_for_each (reading, &counter_query_collect(query)->readings) {
        const char *name = reading->counter->name.instance;
        if (reading->pid && reading->pid != pid && task_read_status((pid_t)pid, &target) &&
            text_equal(name, target.name))
            return error_usage("'%s' is about process %u, another of that name; for the one that "
                               "is recorded, write the instance as %s:%u",
                               path, reading->pid, name, pid);
    }
    return NULL;
}

// The query gives a counter to the first path that matches it. A path that picks a process by its
// id must be that first path, or the watcher could not recognise the counter.
struct error *counter_condition_add_to_plan(const struct condition *condition, struct plan *plan,
                                            struct feasibility *ret)
{
    struct counter_absence absence;
    TRY(check_counter_absence(condition->path, &absence));
    struct text_vector *paths = &plan->counters.paths;
    size_t place = 0;
    while (place < paths->count && !text_equal(paths->items[place], condition->path))
        place++;
    bool is_new = place == paths->count;
    *ret = (struct feasibility){absence.reason, absence.is_likely_typo && is_new};
    if (ret->is_impossible)
        ret->obstacle =
            error_advice(ret->obstacle, "if its program has yet to start, add --counter with this "
                                        "path, and --profile cpu to have samples too");
    ret->obstacle = ret->obstacle ?: check_namesake(condition->path, plan);
    if (is_new)
        TRY(path_list_add(&plan->counters, condition->path));
    const char *path = paths->items[place];
    if (!strchr(path, '*') || strchr(path, ':')) {
        for (; place && (strchr(path, ':') || !strchr(paths->items[place - 1], ':')); place--)
            paths->items[place] = paths->items[place - 1];
        paths->items[place] = path;
    }
    return NULL;
}
