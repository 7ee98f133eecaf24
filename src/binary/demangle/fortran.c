// The procedures of gfortran's modules: `__MODULE_MOD_NAME`, in which both are in lower case.
#include "binary/demangle/demangler.h"

bool demangle_fortran(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (!text_starts_with(symbol, "__") || !is_one_of(symbol[2], LOWER_CASE))
        return false;
    // A submodule follows its module and a dot.
    const char *module = symbol + 2, *mark = module + strspn(module, LOWER_CASE DIGITS "_.") - 1;
    if (!text_starts_with(mark, "_MOD_"))
        return false;
    AUTO_FREE char *name = without_suffix(mark + strlen("_MOD_"));
    buffer_printf(&ret->name, "%.*s::%s", (int)(mark - module), module, name);
    return is_one_of(*name, LOWER_CASE "_");
}
