#include "binary/demangle.h"

#define HAVE_DECL_BASENAME 1 // Or libiberty declares its own.
#include <libiberty/demangle.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

static char *demangle(const char *symbol, int options)
{
    if (!text_starts_with(symbol, "_Z") && !text_starts_with(symbol, "_R"))
        return NULL;
    // libiberty before 2022 does not know Rust's names with the suffix of LLVM's ThinLTO.
    const char *suffix = strstr(symbol, ".llvm.");
    AUTO_FREE char *bare = suffix ? text_format("%.*s", (int)(suffix - symbol), symbol) : NULL;
    return cplus_demangle(bare ?: symbol, options | DMGL_AUTO | DMGL_ANSI);
}

// A JIT's names are free text, in which an @ may well be part of a path.
static bool has_version(const char *symbol)
{
    return *symbol != '@' && strchr(symbol, '@') && !strpbrk(symbol, " /:");
}

static char *marked(const char *name, bool is_stub)
{
    return is_stub ? text_format("%s@plt", name) : text_copy(name);
}

void function_name_init(struct function_name *name, const char *symbol)
{
    // Versions are dropped, but a stub must not be taken for the function that it calls.
    bool is_stub = has_version(symbol) && text_ends_with(symbol, "@plt");
    AUTO_FREE char *bare = text_copy(symbol);
    if (has_version(bare))
        *strchrnul(bare, '@') = '\0';
    AUTO_FREE char *plain = demangle(bare, 0);
    AUTO_FREE char *full = plain ? demangle(bare, DMGL_PARAMS | DMGL_RET_DROP) : NULL;

    // The parts that a compiler splits off a function are still that function.
    char *clone = full ? strstr(full, " [clone ") : NULL;
    if (clone)
        *clone = '\0';

    name->name = marked(plain ?: bare, is_stub);
    name->signature = full && !text_equal(full, plain) ? marked(full, is_stub) : NULL;
}

void function_name_deinit(struct function_name *name)
{
    free(name->name);
    free(name->signature);
}
