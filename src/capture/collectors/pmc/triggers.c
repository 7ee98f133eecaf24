#include "capture/collectors/pmc/triggers.h"

#include "base/text.h"
#include "capture/collectors/pmu_fallback.h"
#include "plan/pmu/moments.h"

// This tracepoint splits a thread's time slice between the old program and the new one, just before
// the record that does so for samples. sched_process_exec comes only after the loading.
#define EXEC_TRACEPOINT "task:task_rename"

void triggers_deinit(struct triggers *triggers)
{
    vector_deinit(&triggers->list);
    id_map_deinit(&triggers->by_tracepoint);
    arena_deinit(&triggers->arena);
}

// Returns the trigger's id, or 0 if this kernel lacks the tracepoint. An existing trigger keeps its
// role.
static uint32_t add_tracepoint(struct triggers *triggers, struct tracepoints *tracepoints,
                               struct trigger trigger)
{
    const struct tep_event *tracepoint =
        tracepoints ? tracepoints_find_named(tracepoints, trigger.name) : NULL;
    if (!tracepoint)
        return 0;
    trigger.type = PERF_TYPE_TRACEPOINT;
    trigger.config = tracepoint_id(tracepoint);
    if (trigger.role == PMC_HANDLER_ENTRY) {
        trigger.handler.number = tracepoint_field(tracepoint, trigger.handler.type->number_field);
        trigger.handler.name = tracepoint_field(tracepoint, HANDLER_NAME_FIELD);
    }
    uint32_t *id = id_map_slot(&triggers->by_tracepoint, 0, trigger.config);
    if (!*id) {
        vector_push(&triggers->list, trigger);
        *id = (uint32_t)triggers->list.count;
    }
    return *id;
}

static void add_handlers(struct triggers *triggers, struct tracepoints *tracepoints,
                         const struct pmc_moments *moments)
{
    struct arena *arena = &triggers->arena;
    for (const struct span_type *type = span_types; type < span_types + SPAN_TYPE_COUNT; type++) {
        bool is_hard = type->role == ROLE_DEVICE || type->role == ROLE_VECTOR;
        if (!(is_hard ? moments->interrupts : moments->softirqs))
            continue;
        const char *entry = arena_format(arena, "%s:%s_entry", type->subsystem, type->stem);
        const char *leaving = arena_format(arena, "%s:%s_exit", type->subsystem, type->stem);
        triggers->has_handlers |=
            add_tracepoint(triggers, tracepoints,
                           (struct trigger){entry, PMC_HANDLER_ENTRY, .handler.type = type}) &&
            add_tracepoint(triggers, tracepoints,
                           (struct trigger){leaving, PMC_HANDLER_EXIT, .handler.type = type});
    }
}

struct error *triggers_init(struct triggers *triggers, const struct plan *plan,
                            struct sender *sender, struct tracepoints *tracepoints)
{
    CLEANUP(pmc_moments_deinit) struct pmc_moments moments = {0};
    vector_for_each (name, &plan->pmu.counted_on) {
        struct error *refusal = pmc_moments_add(&moments, *name);
        if (!refusal)
            continue;
        if (refusal->kind == ERROR_USAGE)
            return error_context(refusal, "--pmc");
        AUTO_FREE char *instead = text_format("counters were not read on %s", *name);
        TRY(pmu_fall_back(plan, sender, refusal, instead));
    }

    vector_push(&triggers->list,
                {"cswitch", PMC_SWITCH, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES});
    if (moments.faults) {
        vector_push(&triggers->list,
                    {"faults", PMC_CHOSEN, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS});
        *id_map_slot(&triggers->by_tracepoint, 0, 0) = (uint32_t)triggers->list.count;
    }
    add_handlers(triggers, tracepoints, &moments);
    vector_for_each (name, &moments.tracepoints)
        add_tracepoint(triggers, tracepoints,
                       (struct trigger){arena_copy_text(&triggers->arena, *name), PMC_CHOSEN});
    triggers->exec =
        add_tracepoint(triggers, tracepoints, (struct trigger){EXEC_TRACEPOINT, PMC_OTHER});
    if (triggers->exec)
        return NULL;
    return sender_fall_back(sender,
                            tracepoints_check_access()
                                ?: error_failure("this kernel has no tracepoint " EXEC_TRACEPOINT),
                            "a program's counts may include some from just before its exec");
}
