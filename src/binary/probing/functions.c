#include "binary/probing/functions.h"

#include <ctype.h>

#include "base/id_map.h"
#include "base/name_pattern.h"
#include "base/numbers.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/elf_binary.h"
#include "binary/elf_symbols.h"
#include "binary/probing/function_steps.h"

enum symbol_role {
    WHOLE_FUNCTION,
    CLONE,
    REMAINDER, // The rest of a function whose start is inlined into its callers.
    FRAGMENT,  // No call of the function begins there.
};

// Cuts the compiler's suffixes, and the version, off `symbol`.
static enum symbol_role strip_symbol(char *symbol)
{
    static const char *const fragments[] = {".cold", "@plt"};
    static const char *const clones[] = {".isra.", ".constprop.", ".specialized.", ".argprom"};
    static const char *const others[] = {".lto_priv.", ".llvm.", ".localalias",
                                         ".__uniq.",   ".abi0",  "@"};
    if (*symbol == '[')
        return FRAGMENT;
    if (!strpbrk(symbol, ".@"))
        return WHOLE_FUNCTION;
    // Go's packages have dots and versions in their paths.
    char *tail = (char *)path_base_name(symbol), *end = tail + strlen(tail), *found;
    for (size_t i = 0; i < ARRAY_COUNT(fragments); i++)
        if ((found = strstr(tail, fragments[i])) && !isalpha((uint8_t)found[strlen(fragments[i])]))
            return FRAGMENT;
    enum symbol_role role = WHOLE_FUNCTION;
    for (size_t i = 0; i < ARRAY_COUNT(clones); i++) {
        if ((found = strstr(tail, clones[i]))) {
            end = found < end ? found : end;
            role = CLONE;
        }
    }
    if ((found = strstr(tail, ".part."))) {
        end = found < end ? found : end;
        role = REMAINDER;
    }
    for (size_t i = 0; i < ARRAY_COUNT(others); i++)
        if ((found = strstr(tail, others[i])))
            end = found < end ? found : end;
    *end = '\0';
    return role;
}

// Returns a word that every symbol matching the pattern must contain, so that few need demangling.
// Empty if there is none. The caller frees it.
static char *required_word(const char *pattern)
{
    const char *end = pattern + strcspn(pattern, "(<[ \\"), *start;
    while (end > pattern && !isalnum((uint8_t)end[-1]) && (uint8_t)end[-1] < 0x80)
        end--;
    for (start = end; start > pattern && isalnum((uint8_t)start[-1]);)
        start--;
    char *word = text_format("%.*s", (int)(end - start), start);
    // Mangling abbreviates these, and spells operators and other letters in its own way.
    bool is_hidden = strstr(pattern, "operator") || strstr(pattern, "std::") ||
                     strchr(pattern, '{') || (start > pattern && (uint8_t)start[-1] >= 0x80);
    if (is_hidden)
        *word = '\0';
    return word;
}

// Returns the name without C++'s [abi:cxx11], and the [...] of Go's generic functions. The caller
// frees it.
static char *without_tags(const char *name)
{
    char *bare = text_copy(name);
    for (char *tag; (tag = strstr(bare, "[abi:") ?: strstr(bare, "[...]")) && strchr(tag, ']');)
        memmove(tag, strchr(tag, ']') + 1, strlen(strchr(tag, ']')));
    return bare;
}

static bool name_is_matched(const char *pattern, const char *symbol,
                            const struct function_name *name)
{
    AUTO_FREE char *bare = strchr(name->name, '[') ? without_tags(name->name) : NULL;
    return (bare && pattern_matches(pattern, bare, false)) || text_equal(pattern, name->name) ||
           text_equal(pattern, symbol) ||
           (name->signature && text_equal(pattern, name->signature)) ||
           pattern_matches(pattern, name->name, false);
}

bool symbol_matches(struct binary *binary, const char *pattern, const char *symbol)
{
    AUTO_FREE char *word = required_word(pattern);
    if (!strcasestr(symbol, word))
        return false;
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, symbol, binary_language_marks(binary));
    return name_is_matched(pattern, symbol, &name);
}

struct matcher {
    struct binary *binary;
    struct id_map addresses;
    struct named_functions *found;
};

static void add_once(struct matcher *matcher, struct named_function function)
{
    size_t known = matcher->addresses.count;
    if (id_map_number(&matcher->addresses, 0, function.address) > known)
        vector_push(matcher->found, function);
}

// A resolver takes the address of each function that it may choose.
static void add_choices(struct matcher *matcher, struct named_function resolver)
{
    CLEANUP(function_steps_deinit) struct function_steps code;
    function_steps_init(&code, matcher->binary, resolver.address, resolver.size);
    bool has_any = false;
    // These resolvers choose the vdso's code, and libc's own only where that is missing.
    if (text_is_among(resolver.symbol, "time gettimeofday __gettimeofday"))
        code.steps.count = 0;
    vector_for_each (step, &code.steps) {
        const struct symbol *choice =
            step->taken ? binary_find_function(matcher->binary, step->taken) : NULL;
        if (!choice || choice->address != step->taken)
            continue;
        add_once(matcher, (struct named_function){resolver.name, resolver.symbol, choice->address,
                                                  choice->size});
        has_any = true;
    }
    if (!has_any)
        add_once(matcher, resolver);
}

void binary_match_functions(struct binary *binary, const char *pattern, struct arena *arena,
                            struct named_functions *ret)
{
    AUTO_VECTOR struct symbol_list symbols = {0};
    binary_list_functions(binary, &symbols);
    AUTO_FREE char *word = required_word(pattern);
    struct matcher matcher = {binary, .found = ret};
    CLEANUP(string_pool_deinit) struct string_pool split = {0};
    size_t first = ret->count;
    vector_for_each (symbol, &symbols) {
        // Without static names, a symbol that has no size would reach over other functions.
        if (!strcasestr(symbol->name, word) ||
            (symbol->size_is_limit && !binary_has_all_symbols(binary)))
            continue;
        AUTO_FREE char *bare = text_copy(symbol->name);
        enum symbol_role role = strip_symbol(bare);
        CLEANUP(function_name_deinit) struct function_name name;
        function_name_init(&name, bare, binary_language_marks(binary));
        if (role == FRAGMENT || !name_is_matched(pattern, bare, &name))
            continue;
        if (role == REMAINDER) {
            string_pool_id(&split, bare);
            continue;
        }
        const struct symbol *exact = binary_find_function(binary, symbol->address);
        struct named_function function = {arena_copy_text(arena, name.name),
                                          arena_copy_text(arena, bare),
                                          symbol->address,
                                          exact && exact->address == symbol->address ? exact->size
                                                                                     : symbol->size,
                                          role == CLONE,
                                          symbol->is_resolver};
        if (symbol->is_resolver)
            add_choices(&matcher, function);
        else
            add_once(&matcher, function);
    }
    id_map_deinit(&matcher.addresses);
    for (size_t i = first; i < ret->count; i++)
        ret->items[i].is_split = string_pool_find(&split, ret->items[i].symbol);
}

static bool is_listed(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (**patterns == *name && pattern_matches(*patterns, name, false))
            return true;
    return false;
}

bool binary_imports(struct binary *binary, const char *const *patterns)
{
    AUTO_VECTOR struct text_vector imports = {0};
    elf_list_imports(binary_code_file(binary), &imports);
    vector_for_each (name, &imports)
        if (is_listed(*name, patterns))
            return true;
    if (imports.count || !binary_is_program(binary))
        return false;
    AUTO_VECTOR struct symbol_list symbols = {0};
    binary_list_functions(binary, &symbols);
    vector_for_each (symbol, &symbols)
        if (is_listed(symbol->name, patterns))
            return true;
    return !binary_has_all_symbols(binary);
}
