#include "binary/demangle/demangler.h"

#include <setjmp.h>

#include "base/utf8.h"

struct limited_output {
    struct buffer *text;
    jmp_buf full;
};

// Back-references can double the output with every few bytes, and a callback has no way to stop the
// demangler.
static void take_output(const char *piece, size_t size, void *context)
{
    struct limited_output *output = context;
    if (output->text->count + size > MAX_DEMANGLED_SIZE)
        longjmp(output->full, 1);
    buffer_append(output->text, piece, size);
}

bool demangle_within_limit(streaming_demangler *demangle, const char *symbol, int options,
                           struct buffer *out)
{
    struct limited_output output = {out};
    if (setjmp(output.full))
        return false;
    return demangle(symbol, options, take_output, &output);
}

bool take_code_point(const char **text, size_t digits, struct buffer *out)
{
    char hex[9] = {0};
    if (!digits || digits >= sizeof(hex) || strnlen(*text, digits) < digits)
        return false;
    memcpy(hex, *text, digits);
    unsigned long point = strtoul(hex, NULL, 16);
    if (!consists_of(hex, DIGITS "abcdefABCDEF") || point > 0x10ffff)
        return false;
    *text += digits;
    utf8_append(out, (uint32_t)point);
    return true;
}
