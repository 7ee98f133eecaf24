// C++, by the Itanium ABI.
#include "binary/demangle/demangler.h"
#include "binary/demangle/libiberty.h"

// libiberty's own limit refuses any symbol above 1 KiB, as templates often have. MAX_MANGLED_SIZE
// bounds its recursion instead.
#define OPTIONS (DMGL_ANSI | DMGL_NO_RECURSE_LIMIT)

bool demangle_cpp(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (!text_starts_with(symbol, "_Z") ||
        !demangle_within_limit(cplus_demangle_v3_callback, symbol, OPTIONS, &ret->name))
        return false;
    if (!demangle_within_limit(cplus_demangle_v3_callback, symbol,
                               OPTIONS | DMGL_PARAMS | DMGL_RET_DROP, &ret->signature))
        ret->signature.count = 0;
    // The parts that a compiler splits off a function are still that function.
    const char *clone = strstr(buffer_text(&ret->signature), " [clone ");
    if (clone)
        buffer_end_at(&ret->signature, clone);
    return true;
}
