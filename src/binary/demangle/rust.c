// Rust's legacy symbols, `_ZN...17hHASHE`, and those of v0, `_R...`.
#include "binary/demangle/demangler.h"
#include "binary/demangle/libiberty.h"

#define HASH_SIZE 16

// Returns where the suffix starts, or NULL if this is not a legacy symbol. A legacy path has dots
// of its own.
static const char *legacy_end(const char *symbol)
{
    const char *hash = text_starts_with(symbol, "_ZN") ? symbol : NULL;
    while (hash && (hash = strstr(hash, "17h"))) {
        hash += strlen("17h");
        if (strspn(hash, DIGITS "abcdef") == HASH_SIZE && hash[HASH_SIZE] == 'E' &&
            (!hash[HASH_SIZE + 1] || hash[HASH_SIZE + 1] == '.'))
            return hash + HASH_SIZE + 1;
    }
    return NULL;
}

static bool take_escape(const char **text, struct buffer *out)
{
    static const char *const escapes[][2] = {
        {"..", "::"},  {"$SP$", "@"}, {"$BP$", "*"}, {"$RF$", "&"}, {"$LT$", "<"},
        {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"}, {"$C$", ","},
    };
    for (size_t i = 0; i < ARRAY_COUNT(escapes); i++) {
        if (text_starts_with(*text, escapes[i][0])) {
            *text += strlen(escapes[i][0]);
            buffer_append_text(out, escapes[i][1]);
            return true;
        }
    }
    if (!text_starts_with(*text, "$u"))
        return false;
    const char *hex = *text + 2;
    size_t digits = strcspn(hex, "$");
    if (!hex[digits] || !take_code_point(&hex, digits, out))
        return false;
    *text = hex + 1;
    return true;
}

bool demangle_rust(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    const char *end = text_starts_with(symbol, "_R") ? strchrnul(symbol, '.') : legacy_end(symbol);
    if (!end)
        return false;
    AUTO_FREE char *bare = text_format("%.*s", (int)(end - symbol), symbol);
    AUTO_VECTOR struct buffer path = {0};
    if (!demangle_within_limit(rust_demangle_callback, bare, 0, &path))
        return false;
    // At an escape beyond ASCII, libiberty leaves the rest of that identifier as it is.
    for (const char *next = buffer_text(&path); *next;)
        if (symbol[1] == 'R' || !is_one_of(*next, "$.") || !take_escape(&next, &ret->name))
            vector_push(&ret->name, (uint8_t)*next++);
    return true;
}
