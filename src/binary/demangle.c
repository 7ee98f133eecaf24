#include "binary/demangle.h"

#include "base/cleanup.h"
#include "base/utf8.h"
#include "binary/demangle/demangler.h"

// Rust's legacy symbols are valid C++ too, so Rust is first.
static demangler *const demanglers[] = {
    demangle_rust,        demangle_cpp,    demangle_msvc,  demangle_d,
    demangle_fortran,     demangle_pascal, demangle_ocaml, demangle_haskell,
    demangle_objective_c, demangle_nim,    demangle_ada,   demangle_gccgo,
};

// An escape can spell any character, and a terminal acts on some.
static bool is_fit_to_show(struct buffer *text)
{
    const char *next = buffer_text(text), *end = next + text->count;
    while (next < end) {
        int32_t character = utf8_next(&next);
        if (character < ' ' || (character >= 0x7f && character < 0xa0))
            return false;
    }
    return text->count <= MAX_DEMANGLED_SIZE;
}

static void demangled_deinit(struct demangled *demangled)
{
    vector_deinit(&demangled->name);
    vector_deinit(&demangled->signature);
}

static bool demangle(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    if (!*symbol || strlen(symbol) > MAX_MANGLED_SIZE)
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(demanglers); i++) {
        ret->name.count = ret->signature.count = 0;
        if (demanglers[i](symbol, marks, ret))
            return ret->name.count && is_fit_to_show(&ret->name) && is_fit_to_show(&ret->signature);
    }
    return false;
}

bool is_mangled(const char *symbol)
{
    return text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R") ||
           text_starts_with(symbol, "_D") || *symbol == '?' || strstr(symbol, "_MOD_") ||
           strstr(symbol, "_$$_");
}

// A JIT's names are free text, in which an @ may well be part of a path. MSVC's symbols are full of
// @.
static bool has_version(const char *symbol)
{
    return *symbol != '@' && *symbol != '?' && strchr(symbol, '@') && !strpbrk(symbol, " /:");
}

static char *marked(const char *name, bool is_stub)
{
    return is_stub ? text_format("%s@plt", name) : text_copy(name);
}

void function_name_init(struct function_name *name, const char *symbol,
                        struct language_marks *marks)
{
    // Versions are dropped, but a stub must not be taken for the function that it calls.
    bool is_stub = has_version(symbol) && text_ends_with(symbol, "@plt");
    AUTO_FREE char *bare = text_copy(symbol);
    if (has_version(bare))
        *strchrnul(bare, '@') = '\0';
    CLEANUP(demangled_deinit) struct demangled demangled = {0};
    if (!demangle(bare, marks, &demangled)) {
        *name = (struct function_name){marked(bare, is_stub)};
        return;
    }
    const char *plain = buffer_text(&demangled.name), *full = buffer_text(&demangled.signature);
    name->name = marked(plain, is_stub);
    name->signature = *full && !text_equal(full, plain) ? marked(full, is_stub) : NULL;
}

void function_name_deinit(struct function_name *name)
{
    free(name->name);
    free(name->signature);
}
