// The methods of GNU Objective-C: `_i_Class_Category_selector`, or `_c_` for a class's own. Each
// colon of the selector has become an underscore.
#include "binary/demangle/demangler.h"

#define MAX_CLASS_SIZE 256

// The underscore after the longest class that the binary has, or NULL.
static const char *end_of_class(const char *text, struct language_marks *marks)
{
    for (size_t size = strnlen(text, MAX_CLASS_SIZE); size; size--)
        if (text[size] == '_' && language_marks_have_unit(marks, LANGUAGE_OBJECTIVE_C, text, size))
            return text + size;
    return NULL;
}

bool demangle_objective_c(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (!text_starts_with(symbol, "_i_") && !text_starts_with(symbol, "_c_"))
        return false;
    AUTO_FREE char *class = without_suffix(symbol + strlen("_i_"));
    const char *end = end_of_class(class, marks);
    char *selector = end ? strchr(end + 1, '_') : NULL;
    if (!selector || !selector[1])
        return false;
    *selector++ = '\0';
    if (text_ends_with(selector, "_"))
        for (char *colon = selector + strspn(selector, "_"); (colon = strchr(colon, '_'));)
            *colon = ':';
    buffer_printf(&ret->name, "%c[%.*s", symbol[1] == 'i' ? '-' : '+', (int)(end - class), class);
    if (end[1])
        buffer_printf(&ret->name, "(%s)", end + 1);
    buffer_printf(&ret->name, " %s]", selector);
    return true;
}
