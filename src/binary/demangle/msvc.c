// C++, as Microsoft's compiler mangles it.
#include "binary/demangle/msvc_parser.h"

#define MAX_DEPTH 128
#define MAX_TEXT_SIZE (8 * MIB)

const char *msvc_fail(struct msvc_parser *parser)
{
    parser->has_failed = true;
    return parser->next = "";
}

bool msvc_take(struct msvc_parser *parser, const char *prefix)
{
    bool is_next = text_starts_with(parser->next, prefix);
    parser->next += is_next ? strlen(prefix) : 0;
    return is_next;
}

size_t msvc_take_one_of(struct msvc_parser *parser, const char *characters)
{
    if (is_one_of(*parser->next, characters))
        return (size_t)(strchrnul(characters, *parser->next++) - characters);
    msvc_fail(parser);
    return 0;
}

// Back references let a short symbol double its text again and again.
const char *msvc_format(struct msvc_parser *parser, const char *format, ...)
{
    if (parser->has_failed)
        return "";
    AUTO_FREE char *text = text_format_variadic(format);
    size_t size = strlen(text);
    if (size > MAX_DEMANGLED_SIZE || (parser->text_size += size) > MAX_TEXT_SIZE)
        return msvc_fail(parser);
    return arena_copy_text(&parser->arena, text);
}

const char *msvc_list(struct msvc_parser *parser, const char *list, const char *item)
{
    return !*item ? list : list ? msvc_format(parser, "%s, %s", list, item) : item;
}

// A decimal digit stands for its value plus 1. Other numbers are hexadecimal, in the letters from A
// to P.
int64_t msvc_number(struct msvc_parser *parser)
{
    bool is_negative = msvc_take(parser, "?");
    uint64_t value = 0;
    if (is_one_of(*parser->next, DIGITS))
        value = msvc_take_one_of(parser, DIGITS) + 1;
    else
        while (!msvc_take(parser, "@") && !parser->has_failed)
            value = value << 4 | msvc_take_one_of(parser, "ABCDEFGHIJKLMNOP");
    return (int64_t)(is_negative ? -value : value);
}

bool msvc_descend(struct msvc_parser *parser)
{
    if (++parser->depth > MAX_DEPTH)
        msvc_fail(parser);
    return !parser->has_failed;
}

bool demangle_msvc(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (*symbol != '?')
        return false;
    struct msvc_parser parser = {symbol};
    struct msvc_symbol parsed = msvc_symbol(&parser);
    buffer_append_text(&ret->name, parsed.name);
    buffer_printf(&ret->signature, "%s%s", parsed.name, parsed.parameters);
    arena_deinit(&parser.arena);
    // What a compiler splits off a function has a suffix, such as $filt$0 or .cold.
    return !parser.has_failed && (!*parser.next || is_one_of(*parser.next, "$."));
}
