// Records any tracepoint by name. The event's provider is the tracepoint's subsystem, and its
// fields are those of the tracepoint's format.
#include "base/text.h"
#include "capture/collectors/kernel/tracer.h"

struct named_tracepoint {
    const char *name;
    bool stacks;
    struct event_type type;
    struct event_field fields[MAX_EVENT_FIELDS];
    struct tracepoint_field places[MAX_EVENT_FIELDS];
};

struct named {
    struct tracer tracer;
    VECTOR(struct named_tracepoint) tracepoints;
    struct arena arena;
};

static void take_record(void *collector, const struct kernel_record *record)
{
    const struct named_tracepoint *tracepoint = record->subscription->context;
    struct event_value values[MAX_EVENT_FIELDS];
    for (unsigned i = 0; i < tracepoint->type.field_count; i++) {
        const struct event_field *field = &tracepoint->fields[i];
        struct tracepoint_field place = tracepoint->places[i];
        if (!field_is_variable(field)) {
            values[i] = event_number(tracepoint_read_number(place, record->raw));
            continue;
        }
        struct bytes bytes = field->kind == FIELD_TEXT ? tracepoint_read_text(place, record->raw)
                                                       : tracepoint_read_bytes(place, record->raw);
        bytes.size -= bytes.size % (field->element_size ?: 1);
        values[i] = (struct event_value){.size = bytes.size, .data = bytes.data};
    }
    tracer_emit_record(collector, record, &tracepoint->type, values);
}

static struct error *subscribe(struct named *collector, struct named_tracepoint *tracepoint)
{
    const struct tep_event *format =
        tracepoints_find_named(collector->tracer.tracepoints, tracepoint->name);
    if (!format)
        return error_failure("cannot read the format of %s; leave it out", tracepoint->name);
    AUTO_VECTOR struct tracepoint_columns columns = {0};
    tracepoint_list_columns(format, collector->tracer.stream.scope->plan->kernel.with_data,
                            &columns);
    if (columns.count > MAX_EVENT_FIELDS)
        TRY(sender_fall_back(collector->tracer.stream.sender,
                             error_failure("%s has %zu fields, and an event at most %d; record "
                                           "it with perf",
                                           tracepoint->name, columns.count, MAX_EVENT_FIELDS),
                             "the last fields were left out"));
    const char *colon = strchr(tracepoint->name, ':');
    tracepoint->type = (struct event_type){
        .provider = arena_format(&collector->arena, "%.*s", (int)(colon - tracepoint->name),
                                 tracepoint->name),
        .name = colon + 1,
        .field_count = (unsigned)minimum(columns.count, (size_t)MAX_EVENT_FIELDS),
        .fields = tracepoint->fields};
    for (unsigned i = 0; i < tracepoint->type.field_count; i++) {
        tracepoint->fields[i] = field_of_column(&columns.items[i]);
        tracepoint->places[i] = columns.items[i].field;
    }
    return tracer_subscribe(&collector->tracer, (struct subscription){tracepoint->name, take_record,
                                                                      .stacks = tracepoint->stacks,
                                                                      .context = tracepoint});
}

// Patterns can overlap.
static void add_once(struct named *collector, const char *name, bool stacks)
{
    vector_for_each (tracepoint, &collector->tracepoints) {
        if (text_equal(tracepoint->name, name)) {
            tracepoint->stacks |= stacks;
            return;
        }
    }
    vector_push(&collector->tracepoints, {name, stacks});
}

static void close_named(void *state)
{
    struct named *collector = state;
    tracer_close(&collector->tracer);
    vector_deinit(&collector->tracepoints);
    arena_deinit(&collector->arena);
}

struct error *named_tracepoints_open(struct collectors *collectors, struct stream_set *streams)
{
    struct named *collector =
        collectors_add(collectors, struct named, .start = tracer_start, .close = close_named);
    bool stacks = false;
    vector_for_each (request, &streams->registry->scope->plan->kernel.tracepoints) {
        struct error *refusal = tracepoints_check_access();
        if (refusal) {
            AUTO_FREE char *instead = text_format("%s was not recorded", request->pattern);
            TRY(sender_fall_back(streams->sender, refusal, instead));
            continue;
        }
        AUTO_VECTOR struct text_vector names = {0};
        TRY(tracepoints_match(request->pattern, &collector->arena, &names));
        vector_for_each (name, &names)
            add_once(collector, *name, request->stacks);
        stacks |= request->stacks;
    }
    if (!collector->tracepoints.count)
        return NULL;
    TRY(tracer_open(&collector->tracer, streams, stacks));
    vector_for_each (tracepoint, &collector->tracepoints)
        TRY(subscribe(collector, tracepoint));
    return NULL;
}
