#include "system/tracepoints/records.h"

#include <event-parse.h>

#include "base/numbers.h"
#include "base/text.h"

#define COMMON_TYPE ((struct tracepoint_field){0, 2})
#define COMMON_FLAGS ((struct tracepoint_field){2, 1})
#define COMMON_PID ((struct tracepoint_field){4, 4})
#define FLAG_HARD_INTERRUPT 0x08
#define FLAG_SOFTIRQ 0x10

static struct tracepoint_field place_of(const struct tep_format_field *field)
{
    // libtraceevent has a flag for this only from 1.5.
    bool is_relative = text_starts_with(field->type, "__rel_loc");
    // An array without a length runs to the end of the record.
    return (struct tracepoint_field){
        (unsigned)field->offset, (unsigned)field->size ?: UINT16_MAX,
        field->flags & TEP_FIELD_IS_SIGNED && !(field->flags & TEP_FIELD_IS_ARRAY),
        field->flags & TEP_FIELD_IS_DYNAMIC || is_relative, is_relative};
}

struct tracepoint_field tracepoint_field(const struct tep_event *tracepoint, const char *name)
{
    const struct tep_format_field *field =
        name ? tep_find_field((struct tep_event *)tracepoint, name) : NULL;
    return field ? place_of(field) : (struct tracepoint_field){0};
}

uint64_t tracepoint_read_number(struct tracepoint_field field, struct bytes record)
{
    struct cursor cursor = cursor_from(record, field.offset);
    size_t size = minimum((size_t)field.size, sizeof(uint64_t));
    uint64_t value = cursor_integer(&cursor, size);
    uint64_t sign = field.is_signed && size ? UINT64_C(1) << (8 * size - 1) : 0;
    return (value ^ sign) - sign;
}

struct bytes tracepoint_read_bytes(struct tracepoint_field field, struct bytes record)
{
    size_t offset = field.offset, size = field.size;
    if (field.elsewhere) {
        uint32_t location = (uint32_t)tracepoint_read_number(field, record);
        offset = (uint16_t)location + (field.relative ? offset + size : 0);
        size = location >> 16;
    }
    struct cursor cursor = cursor_from(record, offset);
    return cursor_bytes(&cursor, minimum(size, cursor.left));
}

struct bytes tracepoint_read_text(struct tracepoint_field field, struct bytes record)
{
    struct bytes text = tracepoint_read_bytes(field, record);
    if (text.size)
        text.size = strnlen((const char *)text.data, text.size);
    return text;
}

unsigned tracepoint_record_id(struct bytes record)
{
    return (unsigned)tracepoint_read_number(COMMON_TYPE, record);
}

enum kernel_context tracepoint_record_context(struct bytes record)
{
    uint64_t flags = tracepoint_read_number(COMMON_FLAGS, record);
    return flags & FLAG_HARD_INTERRUPT ? CONTEXT_HARD_INTERRUPT
           : flags & FLAG_SOFTIRQ      ? CONTEXT_SOFTIRQ
                                       : CONTEXT_THREAD;
}

uint32_t tracepoint_record_tid(struct bytes record)
{
    return (uint32_t)tracepoint_read_number(COMMON_PID, record);
}

static bool is_integer_size(unsigned size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

// A format does not say which numbers are addresses or masks, but their names do.
static bool is_hexadecimal(const struct tep_format_field *field)
{
    static const char *const endings[] = {"addr", "address", "flags", "mask", "_site", "_ip"};
    for (size_t i = 0; i < ARRAY_COUNT(endings); i++)
        if (text_ends_with(field->name, endings[i]))
            return true;
    return field->flags & TEP_FIELD_IS_POINTER || text_equal(field->name, "ip");
}

static struct tracepoint_column describe(const struct tep_event *tracepoint,
                                         const struct tep_format_field *field)
{
    struct tracepoint_column column = {field->name, place_of(field), SHAPE_BYTES};
    bool is_array = field->flags & TEP_FIELD_IS_ARRAY;
    if (is_array && strstr(field->type, "char") && !strstr(field->type, "unsigned")) {
        column.shape = SHAPE_TEXT;
        return column;
    }
    unsigned size = is_array ? field->elementsize : (unsigned)field->size;
    if (!is_integer_size(size) || (is_array && size == 1))
        return column;
    column.element_size = is_array ? size : 0;
    // The arguments of a system call are all stored as unsigned longs, whatever they are.
    if (text_equal(tracepoint->system, "syscalls") &&
        (text_equal(field->type, "int") || text_equal(field->type, "pid_t")))
        column.field = (struct tracepoint_field){column.field.offset, sizeof(int), true};
    column.shape = text_equal(field->type, "bool")                                ? SHAPE_BOOLEAN
                   : is_hexadecimal(field)                                        ? SHAPE_HEX
                   : column.field.is_signed || field->flags & TEP_FIELD_IS_SIGNED ? SHAPE_SIGNED
                                                                                  : SHAPE_UNSIGNED;
    column.field.is_signed &= column.shape == SHAPE_SIGNED;
    return column;
}

// A system call's only arrays are copies of the caller's memory, such as __buf_val. Kernels keep
// adding more, so each counts as data unless it is known to be the name of something.
static bool is_copied_name(const char *field)
{
    return strstr(field, "name") || strstr(field, "path") ||
           text_is_among(field, "__new_root_val __put_old_val __special_val __specialfile_val "
                                "__type_val ___type_val");
}

static bool holds_data(const struct tep_event *tracepoint, const struct tep_format_field *field)
{
    if (!(field->flags & TEP_FIELD_IS_ARRAY))
        return false;
    if (text_equal(tracepoint->system, "syscalls"))
        return !is_copied_name(field->name);
    const char *underscore = strrchr(field->name, '_');
    return text_is_among(underscore ? underscore + 1 : field->name,
                         "buf buffer data payload packet pkt frame") ||
           (text_equal(tracepoint->system, "9p") && text_equal(field->name, "line"));
}

void tracepoint_list_columns(const struct tep_event *tracepoint, bool with_data,
                             struct tracepoint_columns *ret)
{
    for (const struct tep_format_field *field = tracepoint->format.fields; field;
         field = field->next)
        if (with_data || !holds_data(tracepoint, field))
            vector_push(ret, describe(tracepoint, field));
}

const char *softirq_name(uint64_t number)
{
    // The order is part of the kernel's interface: /proc/softirqs and its tools depend on it.
    static const char *const names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    return number < ARRAY_COUNT(names) ? names[number] : "OTHER";
}
