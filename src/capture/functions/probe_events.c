#include "capture/functions/probe_events.h"

#include "base/text.h"
#include "capture/copier/copier.h"
#include "system/bpf/bpf.h"

// Past this, the oldest of the activities that have not stopped is forgotten.
#define MAX_OPEN_ACTIVITIES 4096
// The call to fentry is this near to a function's start.
#define ENTRY_SIZE 16
#define MAX_FIELDS (4 + MAX_PROBED_VALUES)

struct activity_role {
    size_t request;
    const struct event_type *type;
};

struct probe_kind {
    struct signature signature;
    const struct event_type *type;
    bool is_call, has_stack;
    struct activity_role *roles;
    size_t role_count;
};

struct open_activity {
    uint32_t tid;
    size_t request;
    uint64_t id;
};

static const struct plan *plan_of(const struct probe_events *events)
{
    return events->streams->registry->scope->plan;
}

void probe_events_deinit(struct probe_events *events)
{
    tracer_close(&events->user.tracer);
    tracer_close(&events->kernel.tracer);
    vector_deinit(&events->kinds);
    string_pool_deinit(&events->type_keys);
    vector_deinit(&events->types);
    vector_deinit(&events->open_activities);
    id_map_deinit(&events->used_texts);
    arena_deinit(&events->arena);
}

static struct event_value number_of(const struct probed_value *value, uint64_t word)
{
    unsigned unused_bits = 64 - 8 * value->place.size;
    word = (value->place.flags & PLACE_HIGH_BYTE ? word >> 8 : word) << unused_bits;
    return event_number(value->kind == PROBED_SIGNED ? (uint64_t)((int64_t)word >> unused_bits)
                                                     : word >> unused_bits);
}

static void put_arguments(const struct signature *signature, const struct probe_record *record,
                          struct event_value *values)
{
    for (unsigned i = 0, texts = 0; i < signature->count; i++) {
        const struct probed_value *argument = &signature->arguments[i];
        const char *text = argument->place.flags & PLACE_OF_TEXT ? record->texts[texts++] : NULL;
        values[i] = text ? (struct event_value){.size = strnlen(text, TEXT_SIZE),
                                                .data = (const uint8_t *)text}
                         : number_of(argument, record->arguments[i]);
    }
}

// A stop ends the thread's latest start. Returns 0 for a stop without a start.
static uint64_t activity_id(struct probe_events *events, const struct activity_role *role,
                            uint32_t tid)
{
    __auto_type open = &events->open_activities;
    if (role->type->opcode == OPCODE_START) {
        if (open->count == MAX_OPEN_ACTIVITIES)
            vector_take_first(open);
        vector_push(open, {tid, role->request, ++events->activity_count});
        return events->activity_count;
    }
    for (size_t i = open->count; i-- > 0;) {
        struct open_activity *activity = &open->items[i];
        uint64_t id = activity->id;
        if (activity->tid == tid && activity->request == role->request) {
            memmove(activity, activity + 1, (--open->count - i) * sizeof(*activity));
            return id;
        }
    }
    return 0;
}

// The kernel's frames start in our own programs, or after a kretprobe in the function's caller.
static void start_at_function(struct kernel_record *record, process_address entry)
{
    struct stack_parts *stack = &record->stack;
    size_t word = sizeof(uint64_t), skipped = 0;
    while (skipped < stack->kernel_frame_count &&
           ring_word(record->ring, stack->kernel_frames + skipped * word) - entry > ENTRY_SIZE)
        skipped++;
    if (skipped < stack->kernel_frame_count) {
        stack->kernel_frames += skipped * word;
        stack->kernel_frame_count -= skipped;
    } else {
        stack->kernel_frames -= word;
        stack->kernel_frame_count++;
    }
    stack->kernel_leaf = entry;
}

static void emit_call(struct probe_tracer *source, struct kernel_record *record,
                      const struct probe_kind *kind, const struct probe_record *fired)
{
    uint64_t ticks_per_ns = source->events->programs->state->ticks_per_ns;
    struct event_value values[MAX_FIELDS] = {
        event_number((uint64_t)((unsigned __int128)fired->duration_ns * ticks_per_ns >> 32)),
        event_number(fired->duration_ns), event_number(fired->overhead_ns)};
    unsigned count = 3;
    if (kind->signature.result.name)
        values[count++] = number_of(&kind->signature.result, fired->result);
    put_arguments(&kind->signature, fired, values + count);
    if (source == &source->events->kernel)
        start_at_function(record, fired->entry_address);
    else if (fired->flags & RECORD_AFTER_RETURN)
        record->stack.returned_from = fired->entry_address;
    tracer_emit_record(&source->tracer, record, kind->type, values);
}

static void take_record(void *collector, const struct kernel_record *given)
{
    struct probe_tracer *source = collector;
    struct probe_events *events = source->events;
    struct kernel_record record = *given;
    struct probe_record fired = {0};
    memcpy(&fired, record.raw.data, minimum(record.raw.size, sizeof(fired)));
    if (!tracer_is_target(&source->tracer, record.origin.tid)) {
        if (!(fired.flags & RECORD_OF_NO_THREAD))
            return;
        record.origin.pid = record.origin.tid = UINT32_MAX;
    }
    const struct probe_kind *kind = events->kinds.items[fired.values];
    if (kind->is_call) {
        emit_call(source, &record, kind, &fired);
        return;
    }
    struct event_value values[MAX_FIELDS];
    put_arguments(&kind->signature, &fired, values + 1);
    struct message origin = record.origin;
    if (kind->has_stack)
        origin.stack_slot = tracer_keep_stack(&source->tracer, &record, STACK_SLOT_NEXT_EVENT);
    if (kind->type)
        tracer_emit(&source->tracer, origin, kind->type, values + 1);
    for (const struct activity_role *role = kind->roles; role < kind->roles + kind->role_count;
         role++) {
        values[0] = event_number(activity_id(events, role, origin.tid));
        if (values[0].number)
            tracer_emit(&source->tracer, origin, role->type, values);
    }
}

static struct error *open_tracer(struct probe_events *events, struct probe_tracer *source,
                                 const char *map, bool stacks, enum stack_copier copier)
{
    source->events = events;
    TRY(tracer_open(&source->tracer, events->streams, stacks));
    TRY(tracer_subscribe(&source->tracer,
                         (struct subscription){.handle = take_record,
                                               .software = PERF_COUNT_SW_BPF_OUTPUT,
                                               .on_every_thread = true,
                                               .stacks = stacks,
                                               .copier = copier}));
    struct event_list *outputs = &source->tracer.stream.events;
    TRY(events_serve_bpf(outputs, 0,
                         (struct event_bpf){.outputs_fd = timing_map(events->programs, map)}));
    events_enable(outputs);
    return NULL;
}

struct error *probe_events_open_user(struct probe_events *events)
{
    if (events->user.events)
        return NULL;
    bool stacks = plan_has_probe_stacks(plan_of(events));
    TRY(open_tracer(events, &events->user, "user_outputs", stacks, COPIER_IS_CALLED));
    const struct copier *copier = events->user.tracer.copier;
    int program = copier ? bpf_programs_find(copier_programs(copier), "copy_after_probe") : -1;
    return copier
               ? bpf_check_result(bpf_map_put(timing_map(events->programs, "copier"), 0, &program))
               : NULL;
}

struct error *probe_events_open_kernel(struct probe_events *events)
{
    return events->kernel.events
               ? NULL
               : open_tracer(events, &events->kernel, "kernel_outputs", true, COPIER_IS_UNUSED);
}

static void choose_texts(struct probe_events *events, const char *name, struct signature *signature)
{
    const struct function_requests *requests = &plan_of(events)->functions.texts;
    for (unsigned i = 0, count = 0; i < signature->count; i++) {
        struct probed_value *argument = &signature->arguments[i];
        for (size_t r = 0; r < requests->count && count < MAX_TEXTS; r++) {
            const struct function_request *request = &requests->items[r];
            if (argument->place.size != sizeof(uint64_t) || argument->place.flags & PLACE_OF_TEXT ||
                !text_equal(request->pattern, argument->name) ||
                (request->module && !static_probe_name_matches(request->module, name)))
                continue;
            id_map_number(&events->used_texts, 0, r);
            argument->place.flags |= PLACE_OF_TEXT;
            count++;
        }
    }
}

static struct event_field field_of(const struct probed_value *value)
{
    static const enum field_kind kinds[] = {[PROBED_UNSIGNED] = FIELD_UNSIGNED,
                                            [PROBED_SIGNED] = FIELD_SIGNED,
                                            [PROBED_ADDRESS] = FIELD_HEX,
                                            [PROBED_BOOLEAN] = FIELD_BOOLEAN,
                                            [PROBED_REAL] = FIELD_DOUBLE};
    bool is_float = value->kind == PROBED_REAL && value->place.size == sizeof(float);
    return (struct event_field){value->name, value->place.flags & PLACE_OF_TEXT ? FIELD_TEXT
                                             : is_float                         ? FIELD_FLOAT
                                                        : kinds[value->kind]};
}

// `type` has the fields that come before the arguments. Equal types are shared.
static const struct event_type *make_type(struct probe_events *events, struct event_type type,
                                          const struct signature *signature)
{
    struct event_field fields[MAX_FIELDS];
    for (unsigned i = 0; i < type.field_count; i++)
        fields[i] = type.fields[i];
    type.fields = fields;
    for (unsigned i = 0; i < signature->count; i++) {
        struct event_field field = field_of(&signature->arguments[i]);
        if (event_type_find_field(&type, field.name) >= 0)
            field.name = arena_format(&events->arena, "%s_%u", field.name, i);
        fields[type.field_count++] = field;
    }
    AUTO_VECTOR struct buffer key = {0};
    buffer_printf(&key, "%s %s %d", type.provider, type.name, type.opcode);
    for (unsigned i = 0; i < type.field_count; i++)
        buffer_printf(&key, " %s %d", fields[i].name, fields[i].kind);
    struct event_type **known =
        vector_slot(&events->types, string_pool_id(&events->type_keys, buffer_text(&key)));
    if (*known)
        return *known;
    for (unsigned i = 0; i < type.field_count; i++)
        fields[i].name = arena_copy_text(&events->arena, fields[i].name);
    type.provider = arena_copy_text(&events->arena, type.provider);
    type.name = arena_copy_text(&events->arena, type.name);
    type.fields = arena_copy(&events->arena, fields, type.field_count * sizeof(*fields));
    return *known = arena_copy(&events->arena, &type, sizeof(type));
}

static struct added_values add_kind(struct probe_events *events, struct probe_kind kind)
{
    const struct signature *signature = &kind.signature;
    struct added_values added = {(uint32_t)maximum(events->kinds.count, (size_t)1)};
    *vector_slot(&events->kinds, added.key) = arena_copy(&events->arena, &kind, sizeof(kind));
    struct value_list list = {signature->count, kind.has_stack, .result = signature->result.place};
    for (unsigned i = 0; i < signature->count; i++) {
        struct value_place place = list.arguments[i] = signature->arguments[i].place;
        added.reads_memory |= place.flags & PLACE_OF_TEXT ||
                              (place.flags & PLACE_IN_MEMORY &&
                               place.base != architecture_native()->c_calls.stack_pointer);
    }
    bpf_map_put(timing_map(events->programs, "value_lists"), added.key, &list);
    return added;
}

struct added_values probe_events_add_call(struct probe_events *events, const char *name,
                                          struct signature *signature, uint32_t stack_offset)
{
    choose_texts(events, name, signature);
    for (unsigned i = 0; i < signature->count; i++)
        if (signature->arguments[i].place.flags & PLACE_IN_MEMORY)
            signature->arguments[i].place.displacement += stack_offset;
    const struct event_field fields[] = {
        {"cycles"}, {"duration_ns"}, {PASS_OVERHEAD_FIELD}, field_of(&signature->result)};
    struct event_type type = {PROBE_PROVIDER, name,
                              .field_count = ARRAY_COUNT(fields) - !signature->result.name, fields};
    return add_kind(
        events, (struct probe_kind){*signature, make_type(events, type, signature), true, true});
}

struct added_values probe_events_add_static(struct probe_events *events, const char *provider,
                                            const char *name, struct signature *signature)
{
    const struct function_plan *plan = &plan_of(events)->functions;
    choose_texts(events, name, signature);
    struct probe_kind kind = {*signature, .has_stack = plan_of(events)->kernel.static_probe_stacks};
    vector_for_each (request, &plan->static_probes)
        if (static_probe_request_matches(request, provider, name))
            kind.type = make_type(events, (struct event_type){provider, name}, signature);
    AUTO_VECTOR VECTOR(struct activity_role) roles = {0};
    vector_for_each (end, &plan->activity_bounds) {
        static const struct event_field id = {"id"};
        struct event_type type = {provider, plan->activities.items[end->activity],
                                  .opcode = end->is_start ? OPCODE_START : OPCODE_STOP,
                                  .field_count = 1, &id};
        if (static_probe_request_matches(&end->probe, provider, name))
            vector_push(&roles, {end->activity, make_type(events, type, signature)});
    }
    kind.role_count = roles.count;
    kind.roles = arena_copy(&events->arena, roles.items, roles.count * sizeof(*roles.items));
    return add_kind(events, kind);
}

void probe_events_finish(struct probe_events *events)
{
    const struct function_requests *requests = &plan_of(events)->functions.texts;
    for (size_t i = 0; i < requests->count; i++)
        if (!id_map_get(&events->used_texts, 0, i))
            send_note(events->streams->sender,
                      "--string %s was not read: no event has such a pointer among its arguments, "
                      "or it has %d strings already; kerntide events shows their names",
                      requests->items[i].text, MAX_TEXTS);
}
