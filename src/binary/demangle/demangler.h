// The interface of a language's demangler, and the helpers that demanglers share.
#pragma once

#include "base/cleanup.h"
#include "base/numbers.h"
#include "base/text.h"
#include "binary/demangle.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct demangled {
    struct buffer name;
    struct buffer signature; // Empty if it would add nothing to the name.
};

// A demangler returns false if the symbol is not of its language, and `ret` is then undefined. It
// should consult `marks` last, since the first lookup searches the string tables.
typedef bool demangler(const char *symbol, struct language_marks *marks, struct demangled *ret);

demangler demangle_ada, demangle_cpp, demangle_d, demangle_fortran, demangle_gccgo,
    demangle_haskell, demangle_msvc, demangle_nim, demangle_objective_c, demangle_ocaml,
    demangle_pascal, demangle_rust;

// libiberty's functions that pass their output to a callback.
typedef int streaming_demangler(const char *symbol, int options,
                                void (*take)(const char *, size_t, void *), void *context);

// Returns false if `demangle` rejects the symbol, or as soon as its output passes
// MAX_DEMANGLED_SIZE.
bool demangle_within_limit(streaming_demangler *demangle, const char *symbol, int options,
                           struct buffer *out);
// Steps over `digits` hexadecimal digits, and appends that code point as UTF-8. False if the digits
// are invalid or the value is too large.
bool take_code_point(const char **text, size_t digits, struct buffer *out);

static inline bool consists_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static inline bool is_one_of(char character, const char *characters)
{
    return character && strchr(characters, character);
}

// A copy without the suffix that a compiler gives to a part or a variant of a function, such as
// `.cold` or `.llvm.123`. For languages whose symbols have no dot of their own.
static inline char *without_suffix(const char *symbol)
{
    return text_format("%.*s", (int)strcspn(symbol, "."), symbol);
}
