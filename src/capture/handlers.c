#include "capture/handlers.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/text.h"

const struct span_type span_types[SPAN_TYPE_COUNT] = {
    {"irq", "irq_handler", ROLE_DEVICE, "irq"},
    {"irq", "softirq", ROLE_SOFTIRQ, "vec"},
    {"irq", "tasklet", ROLE_CALLBACK, "func"},
    {"timer", "timer_expire", ROLE_CALLBACK, "function"},
    // Not irq_work: perf wakes us through it, so tracing it would feed itself.
    {"irq_vectors", "local_timer", ROLE_VECTOR, "vector"},
    {"irq_vectors", "reschedule", ROLE_VECTOR, "vector"},
    {"irq_vectors", "call_function", ROLE_VECTOR, "vector"},
    {"irq_vectors", "call_function_single", ROLE_VECTOR, "vector"},
    {"irq_vectors", "x86_platform_ipi", ROLE_VECTOR, "vector"},
    {"irq_vectors", "thermal_apic", ROLE_VECTOR, "vector"},
    {"irq_vectors", "spurious_apic", ROLE_VECTOR, "vector"},
};

void handlers_deinit(struct handlers *handlers)
{
    id_map_deinit(&handlers->by_identity);
    vector_deinit(&handlers->list);
    arena_deinit(&handlers->arena);
}

static struct bytes name_of(struct handler_entry entry, uint64_t number)
{
    const struct span_type *type = entry.type;
    if (type->role == ROLE_DEVICE)
        return tracepoint_read_text(entry.name, entry.raw);
    const char *name = type->role == ROLE_SOFTIRQ          ? softirq_name(number)
                       : type->role != ROLE_CALLBACK       ? type->stem
                       : text_equal(type->stem, "tasklet") ? "TASKLET"
                                                           : "TIMER";
    return (struct bytes){(const uint8_t *)name, strlen(name)};
}

uint32_t handlers_identify(struct handlers *handlers, struct handler_entry entry, bool define)
{
    enum handler_role role = entry.type->role;
    uint64_t number = tracepoint_read_number(entry.number, entry.raw);
    struct bytes name = name_of(entry, number);
    uint32_t kind = (uint32_t)(entry.type - span_types);
    if (role == ROLE_DEVICE || role == ROLE_CALLBACK)
        kind += handlers->generation * SPAN_TYPE_COUNT;

    uint32_t id = id_map_number(&handlers->by_identity, kind,
                                XXH3_64bits_withSeed(name.data, name.size, number));
    if (id > handlers->list.count)
        vector_push(&handlers->list,
                    {number, arena_format(&handlers->arena, "%.*s", (int)name.size, name.data)});
    struct handler *handler = &handlers->list.items[id - 1];
    if (define && !handler->is_defined) {
        handler->is_defined = true;
        struct handler_message *message = send_message(
            handlers->sender, (struct message){.kind = MESSAGE_HANDLER}, sizeof(*message));
        *message = (struct handler_message){message->header, id, role, number};
        snprintf(message->name, sizeof(message->name), "%s", handler->name);
    }
    return id;
}
