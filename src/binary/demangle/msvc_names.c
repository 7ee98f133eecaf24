// The names in MSVC's symbols: scopes, operators and templates. A name comes before its scopes.
#include <inttypes.h>

#include "binary/demangle/msvc_parser.h"

// NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and msvc_descend bounds it.

#define ANONYMOUS_NAMESPACE "`anonymous namespace'"

static const struct {
    const char *code, *text;
} special_names[] = {
    {"2", "operator new"},
    {"3", "operator delete"},
    {"4", "operator="},
    {"5", "operator>>"},
    {"6", "operator<<"},
    {"7", "operator!"},
    {"8", "operator=="},
    {"9", "operator!="},
    {"A", "operator[]"},
    {"C", "operator->"},
    {"D", "operator*"},
    {"E", "operator++"},
    {"F", "operator--"},
    {"G", "operator-"},
    {"H", "operator+"},
    {"I", "operator&"},
    {"J", "operator->*"},
    {"K", "operator/"},
    {"L", "operator%"},
    {"M", "operator<"},
    {"N", "operator<="},
    {"O", "operator>"},
    {"P", "operator>="},
    {"Q", "operator,"},
    {"R", "operator()"},
    {"S", "operator~"},
    {"T", "operator^"},
    {"U", "operator|"},
    {"V", "operator&&"},
    {"W", "operator||"},
    {"X", "operator*="},
    {"Y", "operator+="},
    {"Z", "operator-="},
    {"_0", "operator/="},
    {"_1", "operator%="},
    {"_2", "operator>>="},
    {"_3", "operator<<="},
    {"_4", "operator&="},
    {"_5", "operator|="},
    {"_6", "operator^="},
    {"_U", "operator new[]"},
    {"_V", "operator delete[]"},
    {"__L", "operator co_await"},
    {"__M", "operator<=>"},
    {"_9", "`vcall'"},
    {"_D", "`vbase destructor'"},
    {"_E", "`vector deleting destructor'"},
    {"_F", "`default constructor closure'"},
    {"_G", "`scalar deleting destructor'"},
    {"_H", "`vector constructor iterator'"},
    {"_I", "`vector destructor iterator'"},
    {"_J", "`vector vbase constructor iterator'"},
    {"_L", "`eh vector constructor iterator'"},
    {"_M", "`eh vector destructor iterator'"},
    {"_N", "`eh vector vbase constructor iterator'"},
    {"_O", "`copy constructor closure'"},
    {"_T", "`local vftable constructor closure'"},
    {"_X", "`placement delete closure'"},
    {"_Y", "`placement delete[] closure'"},
    {"__C", "`eh vector copy constructor iterator'"},
    {"__D", "`eh vector vbase copy constructor iterator'"},
    {"__G", "`vector copy constructor iterator'"},
    {"__H", "`vector vbase copy constructor iterator'"},
};

enum leaf_kind {
    LEAF_PLAIN,
    LEAF_CONSTRUCTOR,
    LEAF_DESTRUCTOR,
    LEAF_CONVERSION,
};

// A symbol's own name. Unless it is plain, the text has only a template's arguments, and the rest
// comes from its class or its result.
struct leaf {
    enum leaf_kind kind;
    const char *text;
};

static void remember(struct msvc_parser *parser, const char *name)
{
    struct back_references *names = &parser->names;
    for (size_t i = 0; i < names->count; i++)
        if (text_equal(names->texts[i], name))
            return;
    if (names->count < ARRAY_COUNT(names->texts))
        names->texts[names->count++] = name;
}

static const char *read_word(struct msvc_parser *parser)
{
    const char *start = parser->next, *end = strchr(start, '@');
    if (!end || end == start)
        return msvc_fail(parser);
    parser->next = end + 1;
    return msvc_format(parser, "%.*s", (int)(end - start), start);
}

static struct leaf read_special_name(struct msvc_parser *parser)
{
    if (msvc_take(parser, "0"))
        return (struct leaf){LEAF_CONSTRUCTOR, ""};
    if (msvc_take(parser, "1"))
        return (struct leaf){LEAF_DESTRUCTOR, ""};
    if (msvc_take(parser, "B"))
        return (struct leaf){LEAF_CONVERSION, ""};
    if (msvc_take(parser, "__K"))
        return (struct leaf){LEAF_PLAIN, msvc_format(parser, "operator \"\"%s", read_word(parser))};
    for (size_t i = 0; i < ARRAY_COUNT(special_names); i++)
        if (msvc_take(parser, special_names[i].code))
            return (struct leaf){LEAF_PLAIN, special_names[i].text};
    return (struct leaf){LEAF_PLAIN, msvc_fail(parser)};
}

// A pointer to a member: perhaps a symbol, and then offsets.
static const char *read_member_pointer(struct msvc_parser *parser, const char *list, size_t offsets)
{
    while (offsets--)
        list = msvc_list(parser, list, msvc_format(parser, "%" PRId64, msvc_number(parser)));
    return msvc_format(parser, "{%s}", list ?: "");
}

static const char *read_signature(struct msvc_parser *parser)
{
    struct msvc_symbol symbol = msvc_symbol(parser);
    return msvc_format(parser, "%s%s", symbol.name, symbol.parameters);
}

static const char *read_value(struct msvc_parser *parser)
{
    if (msvc_take(parser, "0"))
        return msvc_format(parser, "%" PRId64, msvc_number(parser));
    if (msvc_take(parser, "1"))
        return msvc_format(parser, "&%s", read_signature(parser));
    if (msvc_take(parser, "E"))
        return read_signature(parser);
    if (is_one_of(*parser->next, "FG"))
        return read_member_pointer(parser, NULL, 2 + msvc_take_one_of(parser, "FG"));
    size_t offsets = 1 + msvc_take_one_of(parser, "HIJ");
    return read_member_pointer(parser, *parser->next == '?' ? read_signature(parser) : NULL,
                               offsets);
}

// Returns an empty text for a marker of a parameter pack.
static const char *read_argument(struct msvc_parser *parser)
{
    if (msvc_take(parser, "$S") || msvc_take(parser, "$$V") || msvc_take(parser, "$$$V") ||
        msvc_take(parser, "$$Z"))
        return "";
    if (msvc_take(parser, "$$Y"))
        return msvc_type_name(parser);
    if (msvc_take(parser, "$M")) {
        msvc_type(parser); // What `auto` stands for.
        return read_value(parser);
    }
    return !text_starts_with(parser->next, "$$") && msvc_take(parser, "$") ? read_value(parser)
                                                                           : msvc_type(parser);
}

static struct leaf read_leaf(struct msvc_parser *parser);

// A template has its own table of back references.
static struct leaf read_template(struct msvc_parser *parser)
{
    if (!msvc_descend(parser))
        return (struct leaf){LEAF_PLAIN, ""};
    struct back_references names = parser->names, parameters = parser->parameters;
    parser->names.count = parser->parameters.count = 0;
    struct leaf leaf = read_leaf(parser);
    const char *arguments = NULL;
    while (!msvc_take(parser, "@") && !parser->has_failed)
        arguments = msvc_list(parser, arguments, read_argument(parser));
    leaf.text = msvc_format(parser, "%s<%s>", leaf.text, arguments ?: "");
    parser->names = names;
    parser->parameters = parameters;
    parser->depth--;
    return leaf;
}

static const char *read_identifier(struct msvc_parser *parser)
{
    if (is_one_of(*parser->next, DIGITS)) {
        size_t index = msvc_take_one_of(parser, DIGITS);
        const char *name =
            index < parser->names.count ? parser->names.texts[index] : msvc_fail(parser);
        return text_starts_with(name, "?A") ? ANONYMOUS_NAMESPACE : name;
    }
    const char *name = msvc_take(parser, "?$") ? read_template(parser).text : read_word(parser);
    remember(parser, name);
    return text_starts_with(name, "?A") ? ANONYMOUS_NAMESPACE : name;
}

static struct leaf read_leaf(struct msvc_parser *parser)
{
    if (msvc_take(parser, "?$"))
        return read_template(parser);
    return msvc_take(parser, "?") ? read_special_name(parser)
                                  : (struct leaf){LEAF_PLAIN, read_identifier(parser)};
}

// A block in a function is its number between question marks, and then the function's symbol.
static bool starts_block(const char *text)
{
    if (*text++ != '?')
        return false;
    size_t letters = strspn(text, "ABCDEFGHIJKLMNOP");
    return is_one_of(*text, DIGITS) ? text[1] == '?' : text_starts_with(text + letters, "@?");
}

static const char *read_scope(struct msvc_parser *parser)
{
    if (!starts_block(parser->next))
        return read_identifier(parser);
    msvc_take(parser, "?");
    int64_t number = msvc_number(parser);
    msvc_take(parser, "?");
    return msvc_format(parser, "`%s'::`%" PRId64 "'", msvc_symbol(parser).name, number);
}

// Each scope is followed by "::". `*ret_innermost` stays as it is if there are none.
static const char *read_scopes(struct msvc_parser *parser, const char **ret_innermost)
{
    const char *scopes = "";
    while (!msvc_take(parser, "@") && !parser->has_failed) {
        const char *scope = read_scope(parser);
        *ret_innermost = *scopes ? *ret_innermost : scope;
        scopes = msvc_format(parser, "%s::%s", scope, scopes);
    }
    return scopes;
}

const char *msvc_type_name(struct msvc_parser *parser)
{
    const char *name = read_identifier(parser);
    return msvc_format(parser, "%s%s", read_scopes(parser, &(const char *){0}), name);
}

// What follows a name.
struct encoding {
    struct msvc_function function;
    const char *thunk; // How a thunk adjusts `this`; otherwise empty.
};

static const char *read_thunk(struct msvc_parser *parser, const char *kind, size_t offsets)
{
    const char *list = NULL;
    while (offsets--)
        list = msvc_list(parser, list, msvc_format(parser, "%d", (int32_t)msvc_number(parser)));
    return msvc_format(parser, "`%s{%s}'", kind, list);
}

static struct encoding read_encoding(struct msvc_parser *parser)
{
    struct encoding encoding = {{{"", ""}, ""}, ""};
    if (is_one_of(*parser->next, "01234")) { // A variable.
        parser->next++;
        msvc_type(parser);
        msvc_qualifiers(parser);
        return encoding;
    }
    if (msvc_take(parser, "$B")) {
        encoding.thunk = msvc_format(parser, "{%" PRId64 ", {flat}}", msvc_number(parser));
        msvc_take_one_of(parser, "A");
        msvc_take_one_of(parser, UPPER_CASE); // Its calling convention.
        return encoding;
    }
    msvc_take(parser, "$$J0"); // extern "C"
    if (msvc_take(parser, "9"))
        return encoding;
    bool has_this = true;
    if (msvc_take(parser, "$")) {
        bool is_extended = msvc_take(parser, "R");
        msvc_take_one_of(parser, "012345");
        encoding.thunk =
            read_thunk(parser, is_extended ? "vtordispex" : "vtordisp", is_extended ? 4 : 2);
    } else {
        // Each level of access has eight letters: two each for plain, static, virtual and thunk.
        size_t letter = msvc_take_one_of(parser, UPPER_CASE), kind = letter % 8 / 2;
        has_this = letter < 'Y' - 'A' && kind != 1;
        encoding.thunk = kind == 3 ? read_thunk(parser, "adjustor", 1) : "";
    }
    encoding.function = msvc_function(parser, has_this);
    return encoding;
}

static struct msvc_symbol read_declaration(struct msvc_parser *parser)
{
    struct leaf leaf = read_leaf(parser);
    const char *class = "", *scopes = read_scopes(parser, &class);
    struct encoding encoding = read_encoding(parser);
    struct msvc_type result = encoding.function.result;
    const char *name = leaf.text;
    if (leaf.kind == LEAF_CONVERSION)
        name = msvc_format(parser, "operator%s %s%s", name, result.left, result.right);
    else if (leaf.kind != LEAF_PLAIN)
        name = msvc_format(parser, "%s%s%s", leaf.kind == LEAF_DESTRUCTOR ? "~" : "", class, name);
    return (struct msvc_symbol){msvc_format(parser, "%s%s%s", scopes, name, encoding.thunk),
                                encoding.function.parameters};
}

// Reads the initialiser or destructor of a static variable. The variable is given as a whole
// symbol, or only as a name.
static struct msvc_symbol read_initializer(struct msvc_parser *parser, const char *role)
{
    bool is_symbol = *parser->next == '?' && parser->next[1] != '$';
    const char *variable = is_symbol ? msvc_symbol(parser).name : msvc_type_name(parser);
    if (is_symbol && !msvc_take(parser, "@@"))
        msvc_fail(parser);
    const char *parameters = read_encoding(parser).function.parameters;
    return (struct msvc_symbol){msvc_format(parser, "`dynamic %s for '%s''", role, variable),
                                parameters};
}

struct msvc_symbol msvc_symbol(struct msvc_parser *parser)
{
    if (!msvc_take(parser, "?") || !msvc_descend(parser))
        return (struct msvc_symbol){msvc_fail(parser), ""};
    struct msvc_symbol symbol = msvc_take(parser, "?__E") ? read_initializer(parser, "initializer")
                                : msvc_take(parser, "?__F")
                                    ? read_initializer(parser, "atexit destructor")
                                    : read_declaration(parser);
    parser->depth--;
    return symbol;
}

// NOLINTEND(misc-no-recursion)
