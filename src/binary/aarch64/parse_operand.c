// Reads A64 operands: 5, x0, [sp, 16], [x0, w1, sxtw 2] and [x0, #:lo12:count].
#include "binary/aarch64/aarch64.h"
#include "binary/probing/operand_text.h"

static bool take_register(const char **text, uint8_t *ret)
{
    const char *start = *text;
    if (operand_takes(text, "xzr") || operand_takes(text, "wzr")) {
        *ret = NO_REGISTER;
    } else if (operand_takes(text, "sp") || operand_takes(text, "wsp")) {
        *ret = AARCH64_SP;
    } else if ((**text == 'x' || **text == 'w') && isdigit((uint8_t)(*text)[1])) {
        char *end;
        unsigned long number = strtoul(*text + 1, &end, 10);
        *ret = (uint8_t)number;
        *text = number < AARCH64_SP ? end : start;
    }
    if (isalnum((uint8_t) * *text) || **text == '_')
        *text = start;
    return *text != start;
}

static bool take_extension(const char **text, struct value_place *place)
{
    if (operand_takes(text, "sxtw"))
        place->flags |= PLACE_INDEX_SIGNED_32;
    else if (operand_takes(text, "uxtw"))
        place->flags |= PLACE_INDEX_UNSIGNED_32;
    else if (!operand_takes(text, "lsl") && !operand_takes(text, "sxtx"))
        return false;
    operand_takes(text, "#");
    if (**text >= '0' && **text <= '4')
        place->shift = (uint8_t)(*(*text)++ - '0');
    return true;
}

static bool take_offset(const char **text, struct parsed_operand *operand)
{
    if (take_register(text, &operand->place.index))
        return !operand_takes(text, ",") || take_extension(text, &operand->place);
    operand_takes(text, "#");
    if (operand_takes(text, ":lo12:"))
        operand->use = SYMBOL_IN_PAGE;
    return operand_takes_sum(text, operand);
}

bool aarch64_parse_operand(const char *text, struct parsed_operand *ret)
{
    *ret = (struct parsed_operand){{.base = NO_REGISTER, .index = NO_REGISTER}};
    if (operand_takes(&text, "[")) {
        ret->place.flags = PLACE_IN_MEMORY;
        return take_register(&text, &ret->place.base) &&
               (!operand_takes(&text, ",") || take_offset(&text, ret)) && text_equal(text, "]");
    }
    if (take_register(&text, &ret->place.base))
        return !*text;
    // A vector register would pass for a symbol.
    if (*text && strchr("bhsdqv", *text) && isdigit((uint8_t)text[1]))
        return false;
    operand_takes(&text, "#");
    return *text && operand_takes_sum(&text, ret) && !*text;
}
