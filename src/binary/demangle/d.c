// D, as gdc, ldc and dmd write it.
#include "base/memory.h"
#include "binary/demangle/demangler.h"
#include "binary/demangle/libiberty.h"

// libiberty's D demangler has no callback and no limit, and both back-references and backtracking
// can take it exponential time. But it allocates for each part that it reads, so the build passes
// its allocations through here. Past the budget its input is erased, and it fails at once.
#define BUDGET (4 * MIB)

static _Thread_local struct {
    char *symbol;
    size_t size, allocated;
} reading;

void *__wrap_xmalloc(size_t size);
void *__wrap_xrealloc(void *block, size_t size);

void *__wrap_xrealloc(void *block, size_t size)
{
    reading.allocated += size;
    if (reading.symbol && reading.allocated > BUDGET) {
        memset(reading.symbol, 0, reading.size);
        reading.symbol = NULL;
    }
    return reallocate(block, size ?: 1, 1);
}

void *__wrap_xmalloc(size_t size)
{
    return __wrap_xrealloc(NULL, size);
}

static char *demangle_within_budget(const char *symbol, size_t size)
{
    // The copy has spare room, because the parser may step over a byte that has been erased
    // meanwhile.
    AUTO_FREE char *copy = memcpy(allocate(2 * size + 1, 1), symbol, size);
    reading = (__typeof__(reading)){copy, size};
    char *text = dlang_demangle(copy, 0);
    if (!reading.symbol) {
        free(text);
        text = NULL;
    }
    reading.symbol = NULL;
    return text;
}

// Leaves out the parameters and qualifiers of the function, and of those that enclose it. A
// template's arguments, `!(...)`, are part of the name.
static void append_without_parameters(const char *text, struct buffer *out)
{
    size_t depth = 0;
    bool keeps = true, in_string = false;
    for (const char *next = text; *next; next++) {
        if (!depth && *next == '(')
            keeps = next > text && next[-1] == '!';
        else if (!depth && *next == '.')
            keeps = true;
        if (keeps)
            vector_push(out, (uint8_t)*next);
        in_string ^= *next == '"';
        depth += !in_string && *next == '(';
        depth -= !in_string && *next == ')' && depth;
    }
}

bool demangle_d(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (!text_starts_with(symbol, "_D"))
        return false;
    AUTO_FREE char *full = demangle_within_budget(symbol, strcspn(symbol, "."));
    if (!full)
        return false;
    append_without_parameters(full, &ret->name);
    buffer_append_text(&ret->signature, full);
    return true;
}
