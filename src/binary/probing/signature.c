#include "binary/probing/signature.h"

#include "base/numbers.h"

#define WORD 8
#define RESULT_NAME "result"

static const char *const numbered[] = {"arg0", "arg1", "arg2", "arg3", "arg4",  "arg5",
                                       "arg6", "arg7", "arg8", "arg9", "arg10", "arg11"};
_Static_assert(ARRAY_COUNT(numbered) == MAX_PROBED_VALUES, "each has a name");

static struct value_place in_register(unsigned number, unsigned size)
{
    return (struct value_place){0, (uint8_t)number, NO_REGISTER, .size = (uint8_t)size};
}

// Returns the place of the argument with this index among those that general registers would pass.
static struct value_place place_of(const struct calling_convention *convention, unsigned number,
                                   unsigned size)
{
    if (number < convention->register_count)
        return in_register(convention->registers[number], size);
    struct value_place place = in_register(convention->stack_pointer, size);
    place.displacement = convention->first_on_stack + WORD * (number - convention->register_count);
    place.flags = PLACE_IN_MEMORY;
    return place;
}

void signature_from_declaration(const struct calling_convention *convention,
                                const struct declared_values *values, struct signature *ret)
{
    *ret = (struct signature){0};
    const struct declared_value *result = values->items;
    if (result->class == DECLARED_SCALAR)
        ret->result = (struct probed_value){RESULT_NAME, result->kind,
                                            in_register(convention->result, result->size)};
    if (result->class == DECLARED_OTHER && convention->passes_result_address)
        return;
    unsigned taken = result->class == DECLARED_IN_MEMORY && convention->passes_result_address;
    unsigned reals = 0;
    for (size_t i = 1; i < values->count && i <= MAX_PROBED_VALUES; i++) {
        const struct declared_value *value = &values->items[i];
        if (value->class == DECLARED_REAL && ++reals <= convention->real_register_count)
            continue;
        if (value->class != DECLARED_SCALAR ||
            (taken >= convention->register_count && !convention->has_words_on_stack))
            return;
        ret->arguments[ret->count++] =
            (struct probed_value){*value->name ? value->name : numbered[i - 1], value->kind,
                                  place_of(convention, taken++, value->size)};
    }
}

void signature_from_registers(const struct calling_convention *convention, struct signature *ret)
{
    const unsigned usual_count = 6;
    *ret = (struct signature){
        usual_count, .result = {RESULT_NAME, PROBED_SIGNED, in_register(convention->result, WORD)}};
    for (unsigned i = 0; i < usual_count; i++)
        ret->arguments[i] =
            (struct probed_value){numbered[i], PROBED_ADDRESS, place_of(convention, i, WORD)};
}
