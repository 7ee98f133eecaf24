#include "session/triggers/triggers.h"

#include <inttypes.h>

#include "base/text.h"

#define DEFAULT_BEFORE_NS (10 * NS_PER_SECOND)
#define DEFAULT_AFTER_NS (2 * NS_PER_SECOND)
#define DEFAULT_COOL_DOWN_NS (30 * NS_PER_SECOND)
#define DEFAULT_MAX_SAVES 10
#define READINGS_IN_HOLD 3

static struct error *fill_in_defaults(struct trigger_options *triggers)
{
    const struct {
        const char *option;
        uint64_t *value, usual;
    } settings[] = {
        {"save-before", &triggers->before_ns, DEFAULT_BEFORE_NS},
        {"save-after", &triggers->after_ns, DEFAULT_AFTER_NS},
        {"cool-down", &triggers->cool_down_ns, DEFAULT_COOL_DOWN_NS},
        {"max-saves", &triggers->max_saves, DEFAULT_MAX_SAVES},
    };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        if (*settings[i].value == TRIGGER_DEFAULT)
            *settings[i].value = settings[i].usual;
        else if (*settings[i].value && !triggers->conditions.count)
            return error_usage("--%s needs a condition; add one such as --save-when 'probe:parse > "
                               "5ms'",
                               settings[i].option);
    }
    return NULL;
}

// A rate over a short time is noisy, and one low value starts the wait again. So a condition that
// has to hold for long is read less often. 0 if none is about a counter.
static uint64_t choose_counter_interval(const struct trigger_options *triggers)
{
    uint64_t interval_ns = 0;
    vector_for_each (condition, &triggers->conditions)
        if (condition->kind == CONDITION_COUNTER)
            interval_ns =
                minimum(interval_ns ?: NS_PER_SECOND, maximum(condition->hold_ns / READINGS_IN_HOLD,
                                                              DEFAULT_COUNTER_INTERVAL_NS));
    return interval_ns;
}

static struct error *complete_plan(const struct trigger_options *triggers, struct plan *plan)
{
    uint64_t interval_ns = choose_counter_interval(triggers);
    if (!interval_ns || plan->counters.paths.count)
        return plan_complete(plan);
    interval_ns = plan->counter_interval_ns ?: interval_ns;
    plan->counter_interval_ns = 0;
    TRY(plan_complete(plan));
    plan->counter_interval_ns = interval_ns;
    return check_counter_interval(interval_ns);
}

struct error *trigger_options_complete(struct trigger_options *triggers, struct plan *plan,
                                       bool is_circular)
{
    TRY(complete_plan(triggers, plan));
    TRY(fill_in_defaults(triggers));
    if (triggers->conditions.count && !is_circular)
        return error_usage("--save-when saves from memory; add a size for that, such as --circular "
                           "64M");
    vector_for_each (condition, &triggers->conditions) {
        vector_push(&triggers->feasibilities, {0});
        struct error *err =
            condition_add_to_plan(condition, plan, vector_last(&triggers->feasibilities));
        if (err)
            return error_context(err, "--save-when");
    }
    return NULL;
}

void trigger_options_deinit(struct trigger_options *triggers)
{
    vector_for_each (feasibility, &triggers->feasibilities)
        error_destroy(feasibility->obstacle);
    vector_deinit(&triggers->feasibilities);
    vector_deinit(&triggers->conditions);
    arena_deinit(&triggers->arena);
}

struct error *trigger_options_check(const struct trigger_options *triggers, bool strict,
                                    bool has_session, warning_sink *warn)
{
    for (size_t i = 0; i < triggers->conditions.count; i++) {
        const struct condition *condition = &triggers->conditions.items[i];
        const struct feasibility *feasibility = &triggers->feasibilities.items[i];
        if (!has_session && condition->provider && !strcasecmp(condition->provider, OWN_PROVIDER))
            return error_usage("--save-when '%s': only a session can be marked; use kerntide start",
                               condition->text);
        if (!feasibility->obstacle)
            continue;
        // A counter's error already starts with its path.
        const char *reason = feasibility->obstacle->message;
        AUTO_FREE char *text = condition->path
                                   ? text_format("--save-when %s", reason)
                                   : text_format("--save-when '%s': %s", condition->text, reason);
        if (feasibility->is_impossible || strict)
            return error_create(feasibility->obstacle->kind, "%s", text);
        warn("%s", text);
    }
    return NULL;
}

static void put_row(struct table *table, const char *kind, const char *name, uint64_t interval_ns,
                    const struct feasibility *feasibility)
{
    struct plan_row row = {kind, name, interval_ns, interval_ns ? "ns" : NULL};
    if (feasibility && feasibility->obstacle) {
        row.status = feasibility->is_impossible ? "unavailable" : "limited";
        row.reason = feasibility->obstacle->message;
    }
    plan_put_row(table, row);
}

void trigger_options_describe(const struct trigger_options *triggers, struct answer *answer)
{
    struct table *table = answer->main_table;
    const struct feasibility *feasibility = triggers->feasibilities.items;
    vector_for_each (condition, &triggers->conditions)
        put_row(table, "trigger", condition->text, condition->hold_ns, feasibility++);
    if (!triggers->conditions.count)
        return;
    put_row(table, "saves", "before", triggers->before_ns, NULL);
    put_row(table, "saves", "after", triggers->after_ns, NULL);
    put_row(table, "saves", "cool-down", triggers->cool_down_ns, NULL);
    put_row(table, "saves", arena_format(&answer->arena, "at most %" PRIu64, triggers->max_saves),
            0, NULL);
}
