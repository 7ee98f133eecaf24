// GHC: `PACKAGE_Module_name_info`, each part in Z-encoding. A program's own code has no package.
#include "binary/demangle/demangler.h"

#define MAX_TUPLE_SIZE 64

// `Z3T` is (,,), and `Z3H` is (#,,#).
static bool take_tuple(const char **text, struct buffer *out)
{
    char *kind;
    unsigned long size = strtoul(*text, &kind, 10);
    if (size > MAX_TUPLE_SIZE || !is_one_of(*kind, "TH"))
        return false;
    buffer_append_text(out, *kind == 'T' ? "(" : "(#");
    for (unsigned long i = 1; i < size; i++)
        vector_push(out, ',');
    buffer_append_text(out, *kind == 'T' ? ")" : "#)");
    *text = kind + 1;
    return true;
}

static bool take_escape(const char **text, struct buffer *out)
{
    bool is_upper = *(*text)++ == 'Z';
    if (is_one_of(**text, DIGITS))
        return is_upper ? take_tuple(text, out)
                        : take_code_point(text, strcspn(*text, "U"), out) && *(*text)++ == 'U';
    const char *codes = is_upper ? "CLMNRZ" : "abcdeghilmnpqrstuvz";
    const char *characters = is_upper ? ":([])Z" : "&|^$=>#.<-!+'\\/*_%z";
    if (!is_one_of(**text, codes))
        return false;
    vector_push(out, (uint8_t)characters[strchr(codes, *(*text)++) - codes]);
    return true;
}

// Consumes a part, including the underscore that ends it.
static bool take_part(const char **text, struct buffer *out)
{
    while (is_one_of(**text, LOWER_CASE UPPER_CASE DIGITS)) {
        if (!is_one_of(**text, "zZ"))
            vector_push(out, (uint8_t) * (*text)++);
        else if (!take_escape(text, out))
            return false;
    }
    return *(*text)++ == '_';
}

// Returns the length of the suffix that says which of a closure's entry points this is, or 0 if
// there is none.
static size_t kind_size(const char *symbol)
{
    static const char *const kinds[] = {"_con_info", "_con_entry", "_info", "_entry", "_slow"};
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
        if (text_ends_with(symbol, kinds[i]))
            return strlen(kinds[i]);
    return 0;
}

bool demangle_haskell(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    size_t kind = kind_size(symbol), parts = 1;
    for (size_t i = 0, size = strlen(symbol) - kind; kind && i < size; i++)
        parts += symbol[i] == '_';
    // The runtime's own code, such as stg_BLACKHOLE_info, has no module.
    if (parts < 2 || parts > 3 || text_starts_with(symbol, "stg_"))
        return false;
    const char *next = symbol;
    if (parts == 3) {
        if (!take_part(&next, &ret->signature))
            return false;
        vector_push(&ret->signature, ':');
    }
    if (!is_one_of(*next, UPPER_CASE) || !take_part(&next, &ret->name))
        return false;
    vector_push(&ret->name, '.');
    if (!take_part(&next, &ret->name))
        return false;
    buffer_append(&ret->signature, ret->name.items, ret->name.count);
    return language_marks_show(marks, LANGUAGE_HASKELL);
}
