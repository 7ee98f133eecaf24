// gccgo, from GCC 11: `package.Type.name`, in which an underscore starts an escape.
#include "binary/demangle/demangler.h"

static bool take_escape(const char **text, struct buffer *out)
{
    static const char codes[] = "_0123456789abc", characters[] = "_./*,{}[]()\" ;";
    char code = *(*text)++;
    if (is_one_of(code, "xuU"))
        return take_code_point(text, code == 'x' ? 2 : code == 'u' ? 4 : 8, out);
    if (is_one_of(code, codes))
        vector_push(out, (uint8_t)characters[strchr(codes, code) - codes]);
    return is_one_of(code, codes);
}

// In a C function's symbol, a dot starts the suffix of a part or a variant.
static bool has_package(const char *symbol)
{
    const char *dot = strchr(symbol, '.');
    if (!dot || *symbol == '_' || is_one_of(dot[1], DIGITS))
        return false;
    AUTO_FREE char *word = without_suffix(dot + 1);
    return !text_is_among(word, "cold constprop isra localalias lto_priv part");
}

bool demangle_gccgo(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (!strchr(symbol, '_') || !has_package(symbol))
        return false;
    for (const char *next = symbol; *next;) {
        if (*next++ != '_')
            vector_push(&ret->name, (uint8_t)next[-1]);
        else if (!take_escape(&next, &ret->name))
            return false;
    }
    return language_marks_show(marks, LANGUAGE_GCCGO);
}
