// The pieces of assembler operands that every architecture has.
#pragma once

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "binary/architecture.h"

// Consumes `word`, and the spaces after it, if it comes next.
static inline bool operand_takes(const char **text, const char *word)
{
    if (!text_starts_with(*text, word))
        return false;
    *text += strlen(word);
    *text += strspn(*text, " ");
    return true;
}

// Consumes a sum of numbers and at most one symbol, such as `8+table`, which may be empty.
static inline bool operand_takes_sum(const char **text, struct parsed_operand *operand)
{
    for (;;) {
        const char *term = *text + (**text == '+');
        char *end;
        if (isdigit((uint8_t)term[*term == '-'])) {
            operand->place.displacement += (int64_t)strtoull(term, &end, 0);
            *text = end;
            continue;
        }
        size_t length = 0;
        while (isalnum((uint8_t)term[length]) || (term[length] && strchr("_.$", term[length])))
            length++;
        if (!length || operand->symbol.size)
            return !length;
        operand->symbol = (struct bytes){(const uint8_t *)term, length};
        *text = term + length;
        if (operand_takes(text, "@tpoff") || operand_takes(text, "@TPOFF"))
            operand->use = SYMBOL_IN_THREAD;
    }
}
