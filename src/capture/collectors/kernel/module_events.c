// Kernel modules being loaded and unloaded.
#include "capture/collectors/kernel/tracer.h"

static void take_module(void *tracer, const struct kernel_record *record)
{
    struct event_value name = record_text(record, 0);
    tracer_emit_record(tracer, record, record->subscription->context, &name);
}

struct error *module_events_open(struct collectors *collectors, struct stream_set *streams)
{
    struct tracer *tracer =
        collectors_add(collectors, struct tracer, .start = tracer_start, .close = tracer_close);
    TRY(tracer_open_group(tracer, streams, GROUP_MODULE));
    static const struct subscription subscriptions[] = {
        {"module:module_load",
         take_module,
         {"name"},
         .stacks = true,
         .context = (void *)&module_load_event},
        {"module:module_free",
         take_module,
         {"name"},
         .stacks = true,
         .context = (void *)&module_unload_event},
    };
    return tracer_subscribe_all(tracer, subscriptions, ARRAY_COUNT(subscriptions));
}
