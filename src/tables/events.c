#include "tables/events.h"

#include "analysis/events/tally.h"
#include "analysis/events/values.h"
#include "model/stack_id.h"
#include "model/wait_place.h"
#include "tables/event_columns.h"
#include "tables/names.h"

static const struct column columns[] = {
    DESCRIBED("time_ns", COLUMN_COUNT,
              "When it happened, from the start of the trace; the end, if it has a duration."),
    DESCRIBED("duration_ns", COLUMN_COUNT,
              "How long the call, request, probe pass or activity took that it ends."),
    DESCRIBED("cpu", COLUMN_ID, "The CPU that it happened on, if that is known."),
    THREAD_COLUMNS,
    DESCRIBED("provider", COLUMN_TEXT, "The provider that wrote it.", .key = KEY_TYPE),
    DESCRIBED("event", COLUMN_TEXT, "Its name, without the provider's.", .key = KEY_TYPE),
    DESCRIBED("fields", COLUMN_JSON, "Its fields, as a JSON object."),
    STACK_ID_COLUMN,
    DESCRIBED("opcode", COLUMN_TEXT, "start or stop, if it is one end of an activity.",
              .key = KEY_TYPE),
    DESCRIBED("level", COLUMN_ID, "From 1, critical, to 5, verbose; the kernel's have none.",
              .key = KEY_TYPE),
    DESCRIBED("keywords", COLUMN_ADDRESS, "Its mask of keywords.", .key = KEY_TYPE),
    DESCRIBED("function", COLUMN_TEXT,
              "The innermost function of its stack outside the kernel and the language's runtime.",
              .key = KEY_STACK),
    POOL_COLUMN,
};

// Where a type has the field of a column.
struct field_place {
    const struct event_field *field; // NULL if it has none.
    uint8_t index, type;
};

struct type_places {
    bool is_known, is_in_table;
    const struct field_place *fields;
};

// The fields of an activity's start, kept until its stop.
struct kept_start {
    const struct field_place *fields;
    VECTOR(struct event_value) values; // By column.
    struct buffer data;
};

struct event_scan {
    struct scan scan;
    struct selection bounded;
    struct selected_events own_events, *events;
    VECTOR(struct kept_start) starts; // By slot.
    VECTOR(struct type_places) types;
    const struct field_place *fields; // Of the current event.
    struct text_vector functions;     // By stack, as far as they were asked for.
    struct buffer text;
    struct arena arena;
};

static void init(struct row_cursor *rows)
{
    struct event_scan *self = (struct event_scan *)rows;
    self->events = self->scan.request.source ?: &self->own_events;
    if (self->scan.request.source)
        return;
    self->bounded = scan_bounded_selection(&self->scan);
    selected_events_init(self->events, &self->bounded, self->scan.request.events,
                         scan_reads(&self->scan, EVENT_DURATION) ? EVENTS_WITH_DURATIONS : 0);
}

static void deinit(struct row_cursor *rows)
{
    struct event_scan *self = (struct event_scan *)rows;
    selected_events_deinit(&self->own_events);
    vector_for_each (start, &self->starts) {
        vector_deinit(&start->values);
        vector_deinit(&start->data);
    }
    vector_deinit(&self->starts);
    vector_deinit(&self->types);
    vector_deinit(&self->functions);
    vector_deinit(&self->text);
    arena_deinit(&self->arena);
}

static struct field_place find_field(const struct event_type *type, struct field_column wanted)
{
    for (unsigned i = 0; i < type->field_count; i++)
        if (text_equal(type->fields[i].name, wanted.name) && !wanted.earlier--)
            return (struct field_place){&type->fields[i], (uint8_t)i,
                                        (uint8_t)column_type_of_field(&type->fields[i])};
    return (struct field_place){0};
}

static struct type_places place_type(struct event_scan *self, const struct event_type *type)
{
    if (self->scan.table == &event_table)
        return (struct type_places){true, true};
    const struct field_table *table = (const struct field_table *)self->scan.table;
    if (table->event &&
        !(text_equal(table->event, type->name) && text_equal(table->provider, type->provider)))
        return (struct type_places){true, false};
    size_t count = table->table.column_count - EVENT_FIRST_FIELD;
    struct field_place *fields = arena_allocate(&self->arena, count * sizeof(*fields));
    for (size_t i = 0; i < count; i++)
        fields[i] = find_field(type, table->fields[i]);
    return (struct type_places){true, true, fields};
}

static void keep_start(struct event_scan *self, const struct field_place *fields)
{
    const struct event_feed *feed = &self->events->feed;
    struct kept_start *start = vector_slot(&self->starts, feed->start->slot);
    size_t count = self->scan.rows.column_count - EVENT_FIRST_FIELD;
    start->fields = fields;
    start->data.count = 0;
    vector_reserve(&start->values, count);
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].field)
            continue;
        struct event_value value = feed->event->values[fields[i].index];
        if (field_is_variable(fields[i].field))
            buffer_append(&start->data, value.data, value.size);
        start->values.items[i] = value;
    }
    // Set the pointers only now, since appending may have moved the buffer.
    const uint8_t *data = start->data.items;
    for (size_t i = 0; data && i < count; i++) {
        if (fields[i].field && field_is_variable(fields[i].field)) {
            start->values.items[i].data = data;
            data += start->values.items[i].size;
        }
    }
}

static enum row_step next(struct row_cursor *rows)
{
    struct event_scan *self = (struct event_scan *)rows;
    for (enum feed_step step; (step = selected_events_next(self->events)) != FEED_END;) {
        if (step == FEED_WAITING)
            return ROW_PAUSE;
        if (step != FEED_EVENT)
            continue;
        const struct stream_event *event = self->events->feed.event;
        struct type_places *type = vector_slot(&self->types, event->type_id);
        if (!type->is_known)
            *type = place_type(self, event->type);
        if (event->type->opcode == OPCODE_START && self->events->has_all_starts) {
            if (type->fields)
                keep_start(self, type->fields);
            continue;
        }
        if (!type->is_in_table || !scan_wants_thread(&self->scan, event->context.thread))
            continue;
        self->fields = type->fields;
        // A live trace renames its threads.
        rows->keys[KEY_THREAD] = self->scan.model->is_live ? 0 : event->context.thread;
        rows->keys[KEY_TYPE] = event->type_id;
        rows->keys[KEY_STACK] = event->context.stack;
        return ROW_READY;
    }
    return ROW_END;
}

static void append_json(struct event_scan *self, const struct event_field *field,
                        struct event_value value)
{
    append_value(&self->text, self->scan.request.is_for_sql ? VALUE_SQL : VALUE_JSON, field, value);
}

static struct cell json_of_fields(struct event_scan *self, const struct stream_event *event)
{
    struct buffer *text = &self->text;
    text->count = 0;
    vector_push(text, '{');
    for (unsigned i = 0; i < event->type->field_count; i++) {
        if (i)
            vector_push(text, ',');
        append_field_key(text, event->type, i);
        vector_push(text, ':');
        append_json(self, &event->type->fields[i], event->values[i]);
    }
    vector_push(text, '}');
    return sized_cell(COLUMN_JSON, text->items, text->count);
}

static const char *function_of(struct event_scan *self, uint32_t stack)
{
    const char **known = vector_slot(&self->functions, stack);
    return *known = *known ?: event_function_of(self->scan.model, stack);
}

static __attribute__((noinline)) struct cell fixed_cell(struct event_scan *self, size_t column)
{
    const struct stream_event *event = self->events->feed.event;
    const struct event_context *context = &event->context;
    switch (column) {
    case EVENT_TIME:
        return unsigned_cell(context->time_ns);
    case EVENT_CPU:
        return cell_if(context->cpu != EVENT_NO_CPU, unsigned_cell(context->cpu));
    case EVENT_THREAD ... EVENT_PROVIDER - 1:
        return cell_if(column - EVENT_THREAD > THREAD_TID ||
                           model_thread_names(self->scan.model, context->thread).is_known,
                       thread_cell(self->scan.model, context->thread, column - EVENT_THREAD));
    case EVENT_PROVIDER:
        return text_cell(event->type->provider);
    case EVENT_NAME:
        return text_cell(event->type->name);
    case EVENT_FIELDS:
        return json_of_fields(self, event);
    case EVENT_STACK_ID:
        return cell_if(context->stack, unsigned_cell(stack_id_of(context->stack, context->ending)));
    case EVENT_OPCODE:
        return text_cell(opcode_name(event->type->opcode));
    case EVENT_LEVEL:
        return cell_if(event->type->level, unsigned_cell(event->type->level));
    case EVENT_POOL:
        return text_cell(
            thread_pool_name(self->scan.model->threads.items[context->thread].name, &self->text));
    case EVENT_KEYWORDS:
        return unsigned_cell(event->type->keywords);
    default:
        return text_cell(function_of(self, context->stack));
    }
}

static __attribute__((noinline)) struct cell
json_of_array(struct event_scan *self, const struct event_field *field, struct event_value value)
{
    self->text.count = 0;
    append_json(self, field, value);
    return sized_cell(COLUMN_JSON, self->text.items, self->text.count);
}

static inline struct cell field_cell(struct event_scan *self, const struct field_place *place,
                                     struct event_value value)
{
    switch (place->type) {
    case COLUMN_TEXT:
    case COLUMN_BYTES:
        return sized_cell(place->type, value.data, value.size);
    case COLUMN_JSON:
        return json_of_array(self, place->field, value);
    case COLUMN_DOUBLE:
        return real_cell(event_real(place->field->kind, value.number));
    case COLUMN_BOOLEAN:
        return (struct cell){true, COLUMN_BOOLEAN, .integer = value.number != 0};
    default:
        return (struct cell){true, place->type, .integer = value.number};
    }
}

// Takes a field that a stop event lacks from its activity's start.
static __attribute__((noinline)) struct cell cell_of_start(struct event_scan *self, size_t index)
{
    const struct event_feed *feed = &self->events->feed;
    if (!feed->event->type->opcode || !self->events->has_all_starts || !feed->start)
        return NULL_CELL;
    const struct kept_start *start = &self->starts.items[feed->start->slot];
    return start->fields[index].field
               ? field_cell(self, &start->fields[index], start->values.items[index])
               : NULL_CELL;
}

static __attribute__((noinline)) struct cell duration_cell(struct event_feed *feed)
{
    uint64_t duration_ns;
    return event_feed_duration(feed, &duration_ns) ? unsigned_cell(duration_ns) : NULL_CELL;
}

// The slow cases are in separate functions, so that reading a field spills no registers.
static struct cell cell(struct row_cursor *rows, size_t column)
{
    struct event_scan *self = (struct event_scan *)rows;
    if (column == EVENT_DURATION)
        return duration_cell(&self->events->feed);
    if (column < EVENT_FIRST_FIELD)
        return fixed_cell(self, column);
    const struct field_place *place = &self->fields[column - EVENT_FIRST_FIELD];
    return place->field ? field_cell(self, place, self->events->feed.event->values[place->index])
                        : cell_of_start(self, column - EVENT_FIRST_FIELD);
}

const struct table_definition event_table = {
    "events",
    "Every event of programs and of the kernel, in order of time.",
    TABLE_COLUMNS(columns),
    .time_column = "time_ns",
    .is_in_time_order = true,
    .scan_size = sizeof(struct event_scan),
    init,
    next,
    cell,
    deinit,
};
