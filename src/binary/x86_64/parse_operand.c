// Reads AT&T operands: $5, %eax, -8(%rbp), table(,%rax,4), count(%rip) and %fs:depth@tpoff.
#include "base/numbers.h"
#include "binary/probing/operand_text.h"
#include "binary/x86_64/x86_64.h"

#define PLACE_OF_RIP 16

// In the order of struct pt_regs. Each string lists a register's names at every width.
static const char *const names[] = {
    "r15 r15d r15w r15b",   "r14 r14d r14w r14b", "r13 r13d r13w r13b", "r12 r12d r12w r12b",
    "rbp ebp bp bpl",       "rbx ebx bx bl bh",   "r11 r11d r11w r11b", "r10 r10d r10w r10b",
    "r9 r9d r9w r9b",       "r8 r8d r8w r8b",     "rax eax ax al ah",   "rcx ecx cx cl ch",
    "rdx edx dx dl dh",     "rsi esi si sil",     "rdi edi di dil",     [PLACE_OF_RIP] = "rip",
    [19] = "rsp esp sp spl"};

static bool take_register(const char **text, uint8_t *ret)
{
    if (!operand_takes(text, "%"))
        return false;
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(*text, ",) "), *text);
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        if (names[i] && text_is_among(name, names[i])) {
            *ret = (uint8_t)i;
            return operand_takes(text, name);
        }
    }
    return false;
}

static bool take_address(const char **text, struct value_place *place)
{
    if (**text != ',' && !take_register(text, &place->base))
        return false;
    if (operand_takes(text, ",") && !take_register(text, &place->index))
        return false;
    if (operand_takes(text, ",")) {
        if (!**text || !strchr("1248", **text))
            return false;
        place->shift = (uint8_t)__builtin_ctz(*(*text)++ - '0');
    }
    return operand_takes(text, ")");
}

bool x86_64_parse_operand(const char *text, struct parsed_operand *ret)
{
    *ret = (struct parsed_operand){{.base = NO_REGISTER, .index = NO_REGISTER}};
    struct value_place *place = &ret->place;
    if (operand_takes(&text, "$"))
        return *text && operand_takes_sum(&text, ret) && !*text;
    if (operand_takes(&text, "%fs:")) {
        place->flags = PLACE_IN_THREAD;
    } else if (*text == '%') {
        place->flags = text_ends_with(text, "h") ? PLACE_HIGH_BYTE : 0;
        return take_register(&text, &place->base) && !*text;
    }
    place->flags |= PLACE_IN_MEMORY;
    if (!*text || !operand_takes_sum(&text, ret) ||
        (operand_takes(&text, "(") && !take_address(&text, place)))
        return false;
    if (place->base == PLACE_OF_RIP)
        ret->use = SYMBOL_FROM_PC;
    return !*text && (place->base != PLACE_OF_RIP || ret->symbol.size);
}
