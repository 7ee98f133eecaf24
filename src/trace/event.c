#include "trace/event.h"

#include "base/text.h"

struct event_layout event_type_layout(const struct event_type *type, uint32_t id)
{
    struct event_layout layout = {id, type->field_count};
    for (unsigned i = 0; i < type->field_count; i++)
        layout.variable |= (uint64_t)field_is_variable(&type->fields[i]) << i;
    return layout;
}

int event_type_find_field(const struct event_type *type, const char *name)
{
    for (unsigned i = 0; i < type->field_count; i++)
        if (text_equal(type->fields[i].name, name))
            return (int)i;
    return -1;
}

int event_type_duration_field(const struct event_type *type)
{
    int field = event_type_find_field(type, "duration_ns");
    field = field < 0 ? event_type_find_field(type, "latency_ns") : field;
    return field >= 0 && !type->opcode && type->fields[field].kind <= FIELD_SIGNED &&
                   !field_is_variable(&type->fields[field])
               ? field
               : -1;
}

void event_type_encode_fields(const struct event_type *type, struct buffer *out)
{
    for (unsigned i = 0; i < type->field_count; i++) {
        buffer_append_string(out, type->fields[i].name);
        buffer_append_varint(out, type->fields[i].kind);
        buffer_append_varint(out, type->fields[i].element_size);
    }
}

static bool decode_field(struct cursor *cursor, struct arena *arena, struct event_field *ret)
{
    const char *name = cursor_string(cursor);
    uint64_t kind = cursor_varint(cursor), size = cursor_varint(cursor);
    if (cursor->overrun || kind >= FIELD_KIND_LIMIT || size > 8 || (size & (size - 1)))
        return false;
    if (size && (kind >= FIELD_TEXT || (kind == FIELD_FLOAT && size != sizeof(float)) ||
                 (kind == FIELD_DOUBLE && size != sizeof(double))))
        return false;
    *ret =
        (struct event_field){arena_copy_text(arena, name), (enum field_kind)kind, (unsigned)size};
    return true;
}

bool event_type_decode(const struct trace_event_type *row, struct arena *arena,
                       struct event_type *ret)
{
    struct event_field fields[MAX_EVENT_FIELDS];
    unsigned count = 0;
    for (struct cursor cursor = cursor_over(row->fields); cursor.left; count++)
        if (count == MAX_EVENT_FIELDS || !decode_field(&cursor, arena, &fields[count]))
            return false;
    bool has_activity = (row->opcode == OPCODE_START || row->opcode == OPCODE_STOP) && count &&
                        !field_is_variable(&fields[0]);
    *ret = (struct event_type){
        .provider = arena_copy_text(arena, row->provider),
        .name = arena_copy_text(arena, row->name),
        .level = (unsigned)row->level,
        .opcode = has_activity ? (enum event_opcode)row->opcode : OPCODE_NONE,
        .keywords = row->keywords,
        .field_count = count,
        .fields = arena_copy(arena, fields, count * sizeof(*fields)),
        .is_context = row->is_context,
    };
    return true;
}
