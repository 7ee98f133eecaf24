// Nim: `name__module_NUMBER`, with a Z for each slash in the module's path. From version 2, a u
// comes before the number.
#include "binary/demangle/demangler.h"

bool demangle_nim(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (*symbol == '_' || !strstr(symbol, "__"))
        return false;
    AUTO_FREE char *name = without_suffix(symbol);
    char *number = strrchr(name, '_');
    if (!number || !consists_of(number + 1 + (number[1] == 'u'), DIGITS))
        return false;
    *number++ = '\0';
    char *module = strrchr(name, '_');
    if (!module || module[-1] != '_' || !consists_of(module + 1, LOWER_CASE DIGITS "OZ"))
        return false;
    module++ [-1] = '\0';
    for (char *next = module; (next = strpbrk(next, "OZ"));)
        *next = *next == 'Z' ? '/' : '.';
    buffer_printf(&ret->name, "%s.%s", module, name);
    buffer_printf(&ret->signature, "%s.%s#%s", module, name, number);
    return language_marks_show(marks, LANGUAGE_NIM);
}
