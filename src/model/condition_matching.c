#include <inttypes.h>
#include <math.h>

#include "base/name_pattern.h"
#include "base/numbers.h"
#include "base/text.h"
#include "model/conditions.h"
#include "trace/event_stream.h"

static bool order_meets(enum field_comparison comparison, int order)
{
    switch (comparison) {
    case COMPARE_BELOW:
        return order < 0;
    case COMPARE_AT_MOST:
        return order <= 0;
    case COMPARE_ABOVE:
        return order > 0;
    case COMPARE_AT_LEAST:
        return order >= 0;
    default:
        return order == 0;
    }
}

// Here and below, != is taken for =, and the caller negates the result.
static bool text_meets(const struct field_condition *condition, struct buffer *text)
{
    if (condition->comparison == COMPARE_MATCHES)
        return pattern_matches(condition->text, buffer_text(text), false);
    return condition->comparison <= COMPARE_UNEQUAL &&
           bytes_equal(buffer_bytes(text),
                       (struct bytes){(const uint8_t *)condition->text, strlen(condition->text)});
}

void append_field_number(struct buffer *text, enum field_kind kind, uint64_t number)
{
    if (kind == FIELD_FLOAT || kind == FIELD_DOUBLE)
        buffer_printf(text, "%g", event_real(kind, number));
    else
        buffer_printf(text,
                      kind == FIELD_HEX      ? "0x%" PRIx64
                      : kind == FIELD_SIGNED ? "%" PRId64
                                             : "%" PRIu64,
                      number);
}

static bool number_meets(const struct field_condition *condition, enum field_kind kind,
                         uint64_t number, struct buffer *scratch)
{
    bool is_real = kind == FIELD_FLOAT || kind == FIELD_DOUBLE;
    if (condition->comparison == COMPARE_MATCHES) {
        scratch->count = 0;
        append_field_number(scratch, kind, number);
        return text_meets(condition, scratch);
    }
    if (condition->is_integer && !is_real) {
        __int128 value = kind == FIELD_SIGNED ? (__int128)(int64_t)number : (__int128)number;
        return order_meets(condition->comparison, three_way(value, condition->integer));
    }
    // Rounded as the field was, so that 0.1 equals the float that is shown as 0.1.
    double value = event_real(kind, number);
    double wanted = kind == FIELD_FLOAT ? (float)condition->real : condition->real;
    if (isnan(value) || isnan(wanted))
        return isnan(value) && isnan(wanted) && condition->comparison <= COMPARE_UNEQUAL;
    return condition->is_real && order_meets(condition->comparison, three_way(value, wanted));
}

bool field_condition_holds(const struct field_condition *condition, const struct event_field *field,
                           struct event_value value, struct buffer *scratch)
{
    static const char digits[] = "0123456789abcdef";
    bool meets = false;
    scratch->count = 0;
    if (field->element_size) {
        for (size_t i = 0; !meets && i < value.size / field->element_size; i++)
            meets = number_meets(condition, field->kind, event_element(field, value, i), scratch);
    } else if (field->kind == FIELD_TEXT) {
        buffer_append(scratch, value.data, value.size);
        meets = text_meets(condition, scratch);
    } else if (field->kind == FIELD_BYTES) {
        for (size_t i = 0; i < value.size; i++)
            buffer_append(scratch, (char[]){digits[value.data[i] >> 4], digits[value.data[i] & 15]},
                          2);
        meets = text_meets(condition, scratch);
    } else {
        meets = number_meets(condition, field->kind, value.number, scratch);
    }
    return meets != (condition->comparison == COMPARE_UNEQUAL);
}

bool real_meets(const struct field_condition *condition, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    AUTO_VECTOR struct buffer scratch = {0};
    return number_meets(condition, FIELD_DOUBLE, bits, &scratch) !=
           (condition->comparison == COMPARE_UNEQUAL);
}

bool duration_condition_holds(const struct duration_condition *condition, uint64_t duration_ns)
{
    const struct field_condition *comparison = &condition->comparison;
    return !condition->has_comparison ||
           order_meets(comparison->comparison,
                       three_way((__int128)duration_ns, comparison->integer)) !=
               (comparison->comparison == COMPARE_UNEQUAL);
}

bool duration_condition_names(const struct duration_condition *condition, const char *provider,
                              const char *name)
{
    AUTO_FREE char *full_name = text_format("%s:%s", provider, name);
    return name_matches(condition->name, name) ||
           (strchr(condition->name, ':') && name_matches(condition->name, full_name));
}
