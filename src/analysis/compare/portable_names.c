#include "analysis/compare/portable_names.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/numbers.h"
#include "base/text.h"
#include "model/model.h"

static bool starts_with_suffix(const char *text)
{
    // A suffix listed with a trailing dot must be followed by a number, so that Go's runtime.clone
    // is not cut.
    static const char *const words[] = {
        "isra",       "constprop",   "part.",  "cold",   "clone.",  "lto_priv", "llvm",
        "localalias", "specialized", "__uniq", "__part", "argelim", "argprom"};
    size_t length = strcspn(text + 1, ".");
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        if (length == strcspn(words[i], ".") && text_starts_with(text + 1, words[i]))
            return true;
    // A bare number tells apart nested and static functions of one name.
    return length && strspn(text + 1, "0123456789") == length;
}

char *portable_function_name(const char *name)
{
    // Only a C identifier is cut: in Go's, Java's and a JIT's names, dots are part of the name.
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] == '$')
        length++;
    bool is_clone = length && name[length] == '.';
    for (const char *dot = name + length; is_clone && dot; dot = strchr(dot + 1, '.'))
        is_clone = starts_with_suffix(dot);
    return is_clone ? text_format("%.*s", (int)length, name) : text_copy(name);
}

char *portable_module_name(const char *name)
{
    name = path_base_name(name);
    const char *end = strstr(name, ".so.")
                          ?: text_ends_with(name, ".so") ? strrchr(name, '.')
                                                         : NULL;
    if (!end)
        return text_copy(name);
    const char *version = end;
    while (version > name && (isdigit((unsigned char)version[-1]) || version[-1] == '.'))
        version--;
    if (version < end && version > name + 1 && version[-1] == '-')
        end = version - 1;
    return text_format("%.*s.so", (int)(end - name), name);
}

char *portable_unnamed(const char *module)
{
    AUTO_FREE char *name = portable_module_name(module);
    return text_equal(name, UNKNOWN_NAME) ? text_copy(name) : text_format("[unnamed in %s]", name);
}
