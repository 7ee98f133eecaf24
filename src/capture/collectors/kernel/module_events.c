// Kernel modules being loaded and unloaded.
#include "capture/collectors/kernel/tracer.h"

KERNEL_EVENT(module_load, "module_load", {"name", FIELD_TEXT});
KERNEL_EVENT(module_unload, "module_unload", {"name", FIELD_TEXT});

static void take_module(void *tracer, const struct kernel_record *record)
{
    struct event_value name = record_text(record, 0);
    tracer_emit_record(tracer, record, record->subscription->context, &name);
}

static struct error *open_modules(void *tracer, struct capture *capture)
{
    TRY(tracer_open_group(tracer, capture, GROUP_MODULE));
    struct subscription subscription = {"module:module_load",
                                        take_module,
                                        {"name"},
                                        .stacks = true,
                                        .context = (void *)&module_load};
    TRY(tracer_subscribe(tracer, subscription));
    subscription.tracepoint = "module:module_free";
    subscription.context = (void *)&module_unload;
    return tracer_subscribe(tracer, subscription);
}

static bool is_wanted(const struct plan *plan)
{
    return plan_traces(plan, GROUP_MODULE);
}

const struct collector_type module_events_collector = {
    .state_size = sizeof(struct tracer),
    .is_wanted = is_wanted,
    .open = open_modules,
    .start = tracer_start,
    .close = tracer_close,
};
