// The types in MSVC's symbols.
#include <inttypes.h>

#include "binary/demangle/msvc_parser.h"

// NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and msvc_descend bounds it.

static const struct {
    const char *code, *text;
} basic_types[] = {
    {"C", "signed char"},
    {"D", "char"},
    {"E", "unsigned char"},
    {"F", "short"},
    {"G", "unsigned short"},
    {"H", "int"},
    {"I", "unsigned int"},
    {"J", "long"},
    {"K", "unsigned long"},
    {"M", "float"},
    {"N", "double"},
    {"O", "long double"},
    {"X", "void"},
    {"_J", "__int64"},
    {"_K", "unsigned __int64"},
    {"_L", "__int128"},
    {"_M", "unsigned __int128"},
    {"_N", "bool"},
    {"_P", "auto"},
    {"_Q", "char8_t"},
    {"_S", "char16_t"},
    {"_T", "decltype(auto)"},
    {"_U", "char32_t"},
    {"_W", "wchar_t"},
    {"$$T", "std::nullptr_t"},
};

static const char *const qualifiers[] = {"", " const", " volatile", " const volatile"};

static struct msvc_type read_type(struct msvc_parser *parser);

// Skips __ptr64, __restrict and __unaligned, which do not distinguish overloads in practice.
static void skip_pointer_modifiers(struct msvc_parser *parser)
{
    parser->next += strspn(parser->next, "EIF");
}

// `*ret_class` is set if the qualifiers are a member's.
static const char *read_qualifiers(struct msvc_parser *parser, const char **ret_class)
{
    skip_pointer_modifiers(parser);
    size_t index = msvc_take_one_of(parser, "ABCDQRST");
    if (index >= ARRAY_COUNT(qualifiers))
        *ret_class = msvc_type_name(parser);
    return qualifiers[index % ARRAY_COUNT(qualifiers)];
}

const char *msvc_qualifiers(struct msvc_parser *parser)
{
    return read_qualifiers(parser, &(const char *){0});
}

static struct msvc_type read_qualified(struct msvc_parser *parser, const char *qualifier)
{
    struct msvc_type type = read_type(parser);
    // A pointer to a pointer repeats the inner pointer's qualifiers.
    if (!text_ends_with(type.left, qualifier))
        type.left = msvc_format(parser, "%s%s", type.left, qualifier);
    return type;
}

static const char *read_parameters(struct msvc_parser *parser)
{
    if (msvc_take(parser, "X"))
        return "";
    struct back_references *known = &parser->parameters;
    const char *list = NULL;
    while (!msvc_take(parser, "@") && !parser->has_failed) {
        if (msvc_take(parser, "Z"))
            return msvc_list(parser, list, "...");
        const char *start = parser->next, *type;
        if (is_one_of(*start, DIGITS)) {
            size_t index = msvc_take_one_of(parser, DIGITS);
            type = index < known->count ? known->texts[index] : msvc_fail(parser);
        } else {
            type = msvc_type(parser);
        }
        if (parser->next != start + 1 && known->count < ARRAY_COUNT(known->texts))
            known->texts[known->count++] = type;
        list = msvc_list(parser, list, type);
    }
    return list ?: "";
}

struct msvc_function msvc_function(struct msvc_parser *parser, bool has_this)
{
    const char *reference = "", *qualifier = "";
    if (has_this) {
        skip_pointer_modifiers(parser);
        reference = msvc_take(parser, "G") ? " &" : msvc_take(parser, "H") ? " &&" : "";
        qualifier = msvc_qualifiers(parser);
    }
    msvc_take_one_of(parser, UPPER_CASE); // Its calling convention.
    struct msvc_function function = {{"", ""}};
    if (!msvc_take(parser, "@"))
        function.result =
            read_qualified(parser, msvc_take(parser, "?") ? msvc_qualifiers(parser) : "");
    const char *list = read_parameters(parser);
    bool is_noexcept = msvc_take(parser, "_E");
    if (!is_noexcept)
        msvc_take_one_of(parser, "Z");
    function.parameters = msvc_format(parser, "(%s)%s%s%s", list, qualifier,
                                      is_noexcept ? " noexcept" : "", reference);
    return function;
}

static struct msvc_type read_function_type(struct msvc_parser *parser, bool has_this)
{
    struct msvc_function function = msvc_function(parser, has_this);
    return (struct msvc_type){function.result.left, msvc_format(parser, "%s%s", function.parameters,
                                                                function.result.right)};
}

static struct msvc_type read_pointer(struct msvc_parser *parser, const char *sign,
                                     const char *qualifier)
{
    const char *class = NULL;
    struct msvc_type target;
    if (msvc_take(parser, "6")) {
        target = read_function_type(parser, false);
    } else if (msvc_take(parser, "8")) {
        class = msvc_type_name(parser);
        target = read_function_type(parser, true);
    } else {
        target = read_qualified(parser, read_qualifiers(parser, &class));
    }
    bool needs_brackets = is_one_of(*target.right, "([");
    const char *gap = needs_brackets ? " (" : class ? " " : "";
    return (struct msvc_type){msvc_format(parser, "%s%s%s%s%s%s", target.left, gap, class ?: "",
                                          class ? "::" : "", sign, qualifier),
                              msvc_format(parser, "%s%s", needs_brackets ? ")" : "", target.right)};
}

static struct msvc_type read_array(struct msvc_parser *parser)
{
    const char *bounds = "";
    for (int64_t rank = msvc_number(parser); rank > 0 && !parser->has_failed; rank--) {
        int64_t size = msvc_number(parser);
        bounds = size ? msvc_format(parser, "%s[%" PRId64 "]", bounds, size)
                      : msvc_format(parser, "%s[]", bounds);
    }
    struct msvc_type element = read_type(parser);
    return (struct msvc_type){element.left, msvc_format(parser, "%s%s", bounds, element.right)};
}

static struct msvc_type read_any_type(struct msvc_parser *parser)
{
    for (size_t i = 0; i < ARRAY_COUNT(basic_types); i++)
        if (msvc_take(parser, basic_types[i].code))
            return (struct msvc_type){basic_types[i].text, ""};
    if (msvc_take(parser, "T") || msvc_take(parser, "U") || msvc_take(parser, "V") ||
        msvc_take(parser, "W4") || msvc_take(parser, "?"))
        return (struct msvc_type){msvc_type_name(parser), ""};
    if (is_one_of(*parser->next, "PQRS"))
        return read_pointer(parser, "*", qualifiers[msvc_take_one_of(parser, "PQRS")]);
    if (msvc_take(parser, "A") || msvc_take(parser, "B"))
        return read_pointer(parser, "&", "");
    if (msvc_take(parser, "$$Q") || msvc_take(parser, "$$R"))
        return read_pointer(parser, "&&", "");
    if (msvc_take(parser, "Y") || msvc_take(parser, "$$BY"))
        return read_array(parser);
    if (msvc_take(parser, "$$C"))
        return read_qualified(parser, msvc_qualifiers(parser));
    if (msvc_take(parser, "$$A6"))
        return read_function_type(parser, false);
    if (msvc_take(parser, "$$A8@@"))
        return read_function_type(parser, true);
    return (struct msvc_type){msvc_fail(parser), ""};
}

static struct msvc_type read_type(struct msvc_parser *parser)
{
    struct msvc_type type =
        msvc_descend(parser) ? read_any_type(parser) : (struct msvc_type){"", ""};
    parser->depth--;
    return type;
}

const char *msvc_type(struct msvc_parser *parser)
{
    struct msvc_type type = read_type(parser);
    return msvc_format(parser, "%s%s", type.left, type.right);
}

// NOLINTEND(misc-no-recursion)
