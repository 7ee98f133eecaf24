#include "analysis/events/field_list.h"

#include "base/numbers.h"
#include "base/quote.h"
#include "base/text.h"

const struct event_field duration_field = {DURATION_FIELD, FIELD_UNSIGNED};

void field_lister_deinit(struct field_lister *lister)
{
    vector_deinit(&lister->types);
    arena_deinit(&lister->arena);
}

static struct listed_field list_field(struct field_lister *lister, const struct event_type *type,
                                      int index)
{
    AUTO_VECTOR struct buffer key = {0};
    if (lister->style == VALUE_TEXT) {
        vector_push(&key, ' ');
        escape_for_terminal(&key, index < 0 ? DURATION_FIELD : type->fields[index].name);
        vector_push(&key, '=');
    } else if (index < 0) {
        buffer_append_text(&key, ",\"" DURATION_FIELD "\":");
    } else {
        vector_push(&key, ',');
        append_field_key(&key, type, (unsigned)index);
        vector_push(&key, ':');
    }
    if (lister->doubles_quotes)
        double_quotes(&key, 0);
    uint8_t *padded = arena_allocate(&lister->arena, key.count + COPY_STRIDE);
    return (struct listed_field){index,
                                 index >= 0 && type->fields[index].kind <= FIELD_SIGNED &&
                                     !type->fields[index].element_size,
                                 {memcpy(padded, key.items, key.count), key.count}};
}

__attribute__((noinline)) static struct listed_field *list_type(struct field_lister *lister,
                                                                const struct stream_event *event)
{
    struct listed_field **fields = vector_slot(&lister->types, event_kind_of(event));
    size_t wanted = lister->wanted ? lister->wanted->count : 0,
           count = wanted ?: event->type->field_count;
    *fields = arena_allocate(&lister->arena, (count + 1) * sizeof(**fields));
    size_t room = COPY_STRIDE;
    for (size_t i = 0; i < count; i++) {
        int index = wanted ? event_type_find_field(event->type, lister->wanted->items[i]) : (int)i;
        if (index < 0 && text_equal(lister->wanted->items[i], DURATION_FIELD))
            index = FIELD_OF_DURATION;
        (*fields)[i] = list_field(lister, event->type, index);
        room += (*fields)[i].key.size + NUMBER_ROOM;
    }
    lister->room = maximum(lister->room, room);
    return *fields;
}

inline const struct listed_field *field_lister_list(struct field_lister *lister,
                                                    const struct stream_event *event)
{
    size_t kind = event_kind_of(event);
    return kind < lister->types.count && lister->types.items[kind] ? lister->types.items[kind]
                                                                   : list_type(lister, event);
}

static char *put_other_value(struct buffer *out, const struct field_lister *lister,
                             const struct event_field *field, struct event_value value)
{
    size_t start = out->count;
    append_value(out, lister->style, field, value);
    if (lister->doubles_quotes)
        double_quotes(out, start);
    return buffer_room(out, lister->room);
}

void append_fields(struct buffer *out, struct field_lister *lister,
                   const struct stream_event *event, const uint64_t *duration_ns)
{
    const struct listed_field *field = field_lister_list(lister, event);
    const struct event_value *values = event->values;
    bool is_json = lister->style == VALUE_JSON;
    size_t start = out->count;
    char *next = buffer_room(out, lister->room);
    *next = ' ';
    for (next += !is_json; field->key.data; field++) {
        int index = field->index;
        if (index < 0 && (index == FIELD_ABSENT || !duration_ns))
            continue;
        next = copy_padded(next, field->key.data, field->key.size);
        struct event_value value = index < 0 ? event_number(*duration_ns) : values[index];
        if (field->is_integer && value.number <= LARGEST_JSON_INTEGER) {
            next = write_decimal(next, value.number);
        } else {
            buffer_end_at(out, next);
            next = put_other_value(
                out, lister, index < 0 ? &duration_field : &event->type->fields[index], value);
        }
    }
    char *first = (char *)out->items + start;
    if (is_json) {
        next += next == first;
        *first = '{'; // In place of the first comma.
        *next++ = '}';
    }
    buffer_end_at(out, next == first + 1 ? first : next);
}
