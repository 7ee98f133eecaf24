#include "plan/pmu/describe.h"
#include "base/text.h"
#include "counters/query.h"
#include "plan/plan.h"
#include "system/perf_access.h"
#include "system/tracepoints/tracepoints.h"

struct part {
    const char *kind, *name;
    uint64_t interval;
    const char *status_if_refused;
};

// Indexes of the columns that `plan_put_row` writes.
enum {
    INTERVAL_COLUMN = 2,
    UNIT_COLUMN = 3
};

void plan_put_row(struct table *table, struct plan_row row)
{
    table_text(table, "kind", 0, row.kind);
    table_text(table, "name", 0, row.name);
    table_count_if(table, "interval", 0, row.interval, row.interval);
    table_text(table, "unit", 0, row.unit);
    table_text(table, "status", 0, row.status ?: "ok");
    table_text(table, "reason", COLUMN_FOOTNOTE, row.reason);
    table_end_row(table);
}

// Takes over `refusal`.
static void put_part(struct answer *answer, struct part part, struct error *refusal)
{
    plan_put_row(answer->main_table,
                 (struct plan_row){part.kind, part.name, part.interval, part.interval ? "ns" : NULL,
                                   refusal ? part.status_if_refused : NULL,
                                   arena_take_message(&answer->arena, refusal)});
}

static void describe_timer(const struct plan *plan, struct answer *answer)
{
    struct error *refusal =
        plan->whole_system ? perf_check_whole_system() : perf_check_user_sampling();
    struct part timer = {"sample", "cpu-clock", plan->timer_period_ns,
                         refusal ? "unavailable" : "limited"};
    put_part(answer, timer, refusal ?: perf_check_frequency(plan_frequency_hz(plan)));
    put_part(answer, (struct part){"stacks", "user", 0, "unavailable"}, perf_check_user_sampling());
    put_part(answer, (struct part){"stacks", "kernel", 0, "unavailable"},
             perf_check_kernel_sampling());
}

static void describe_group(const struct plan *plan, enum kernel_group group, struct answer *answer)
{
    const char *name = kernel_group_names[group];
    struct error *refusal = plan->whole_system ? perf_check_whole_system() : NULL;
    struct shortfall shortfall =
        refusal ? (struct shortfall){refusal} : kernel_group_shortfall(group);
    if (shortfall.refusal && shortfall.instead)
        shortfall.refusal = error_context(shortfall.refusal, "%s", shortfall.instead);
    put_part(answer, (struct part){"trace", name, 0, shortfall.instead ? "limited" : "unavailable"},
             shortfall.refusal);
    if (plan->kernel.stacked_groups & GROUP_BIT(group))
        put_part(answer, (struct part){"stacks", name, 0, "unavailable"},
                 refusal ? perf_check_whole_system() : kernel_group_check_stacks(group));
}

static void describe_call(const struct plan *plan, const struct system_call_id *call,
                          struct answer *answer)
{
    struct error *refusal = kernel_group_shortfall(GROUP_SYSCALL).refusal;
    put_part(answer, (struct part){"syscall", call->name, 0, refusal ? "unavailable" : "limited"},
             refusal ?: check_call_is_native(call));
    if (plan->kernel.stacked_groups & GROUP_BIT(GROUP_SYSCALL))
        put_part(answer, (struct part){"stacks", call->name, 0, "unavailable"},
                 kernel_group_check_stacks(GROUP_SYSCALL));
}

static void describe_tracepoints(const struct tracepoint_request *request, struct answer *answer)
{
    AUTO_VECTOR struct text_vector names = {0};
    struct error *refusal =
        tracepoints_check_access() ?: tracepoints_match(request->pattern, &answer->arena, &names);
    if (refusal) {
        put_part(answer, (struct part){"trace", request->pattern, 0, "unavailable"}, refusal);
        return;
    }
    vector_for_each (name, &names) {
        put_part(answer, (struct part){"trace", *name}, NULL);
        if (request->stacks)
            put_part(answer, (struct part){"stacks", *name}, NULL);
    }
}

// A counter that is missing now may exist by the time it is read.
static void describe_counter(const struct plan *plan, const char *path, struct answer *answer)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    struct error *refusal = counter_query_create(&path, 1, NULL, &query);
    struct part part = {"counter", path, plan->counter_interval_ns,
                        refusal ? "unavailable" : "pending"};
    if (!refusal) {
        counter_query_collect(query);
        refusal = counter_query_check(query);
    }
    put_part(answer, part, refusal);
}

static void describe_ring(const char *owner, uint64_t size, struct answer *answer)
{
    if (!size)
        return;
    const char *name =
        arena_format(&answer->arena, "%s or more for each %s", format_size(size).text, owner);
    put_part(answer, (struct part){"buffer", name}, NULL);
}

static void describe_omissions(const struct remarks *remarks, struct answer *answer)
{
    vector_for_each (omission, &remarks->omissions) {
        const char *status = omission->kind >= OMITTED_HERE ? "unavailable" : "ignored";
        put_part(answer, (struct part){omission->part, omission->name, 0, status},
                 error_failure("%s", omission->reason));
    }
    vector_for_each (warning, &remarks->warnings)
        answer_warn(answer, "%s", *warning);
}

void plan_describe(const struct plan *plan, struct answer *answer)
{
    plan_put_row(table_blank_row(answer_add_table(answer, "plan")), (struct plan_row){0});
    vector_for_each (name, &plan->remarks.profiles)
        put_part(answer, (struct part){"profile", *name}, NULL);
    if (plan->timer_period_ns)
        describe_timer(plan, answer);
    pmu_requests_describe(plan, answer);
    for (enum kernel_group group = 0; group < GROUP_COUNT; group++)
        if (plan_traces(plan, group) ||
            (plan->interrupts && (group == GROUP_IRQ || group == GROUP_SOFTIRQ)))
            describe_group(plan, group, answer);
    vector_for_each (call, &plan->kernel.calls)
        describe_call(plan, call, answer);
    vector_for_each (request, &plan->kernel.tracepoints)
        describe_tracepoints(request, answer);
    vector_for_each (provider, &plan->providers)
        put_part(answer, (struct part){"provider", provider->name}, NULL);
    vector_for_each (function, &plan->functions.timed)
        put_part(answer, (struct part){"function", function->text, 0, "unavailable"},
                 function_timing_check_access());
    vector_for_each (probe, &plan->functions.static_probes)
        put_part(answer, (struct part){"usdt", probe->text, 0, "unavailable"},
                 function_timing_check_access());
    vector_for_each (name, &plan->functions.activities)
        put_part(answer, (struct part){"activity", *name, 0, "unavailable"},
                 function_timing_check_access());
    if (plan->probes)
        put_part(answer, (struct part){"probes", "statistics"}, NULL);
    if (plan->probe_events)
        put_part(answer, (struct part){"probes", "passes"}, NULL);
    vector_for_each (path, &plan->counters.paths)
        describe_counter(plan, *path, answer);
    if (plan->machine_activity)
        put_part(answer, (struct part){"accounting", "cpus"}, NULL);
    describe_ring("CPU's samples", plan->least_cpu_ring_size, answer);
    describe_ring("thread's events", plan->least_thread_ring_size, answer);
    describe_omissions(&plan->remarks, answer);
}

void plan_describe_limit(const char *place, uint64_t size, struct answer *answer)
{
    const char *name = arena_format(&answer->arena, "%s, up to %s", place, format_size(size).text);
    put_part(answer, (struct part){"logging", name}, NULL);
}

void plan_simplify_times(struct table *table)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    for (size_t first = 0; first < table->cells.count; first += table->columns.count) {
        struct cell *interval = &table->cells.items[first + INTERVAL_COLUMN];
        struct cell *unit = &table->cells.items[first + UNIT_COLUMN];
        if (!interval->present || !unit->present || !text_equal(unit->text, units[0]))
            continue;
        for (size_t i = 1; i < ARRAY_COUNT(units) && interval->integer % 1000 == 0; i++) {
            interval->integer /= 1000;
            *unit = text_cell(units[i]);
        }
    }
}
