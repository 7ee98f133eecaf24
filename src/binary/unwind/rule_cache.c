#include "binary/unwind/rule_cache.h"

#include <xxhash.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/go/reader.h"
#include "binary/unwind/go_runtime.h"

// How much code to follow around an address whose function has no known bounds.
#define WINDOW_RADIUS (8 * KIB)
// The dynamic loader's entry code, which has no CFI, is about half this long.
#define ENTRY_CODE_SIZE 128
#define TRAMPOLINE_SIZE UINT64_C(16)

void rule_cache_deinit(struct rule_cache *cache)
{
    free(cache->sites);
    vector_deinit(&cache->rules);
    id_map_deinit(&cache->rule_numbers);
    id_map_deinit(&cache->rechecked);
}

void rule_cache_clear_tags(struct rule_cache *cache)
{
    for (size_t i = 0; i < cache->site_capacity; i++)
        cache->sites[i].tag = 0;
}

static struct address_range window_around(file_address address)
{
    return (struct address_range){address - minimum(address, WINDOW_RADIUS),
                                  address + WINDOW_RADIUS};
}

// `function` is empty if its bounds are not known.
static bool infer_within(struct rule_cache *cache, const struct architecture *architecture,
                         struct address_range function, file_address address, bool in_call,
                         struct unwind_rule *ret)
{
    struct address_range range = function.end ? function : window_around(address);
    AUTO_VECTOR struct buffer code = {0};
    return binary_read_code_around(cache->binary, address, &range, &code) &&
           architecture->infer_rule((struct code_window){buffer_bytes(&code), range.start},
                                    function.end, address + in_call, in_call, ret);
}

static bool infer_from_code(struct rule_cache *cache, const struct architecture *architecture,
                            file_address address, bool in_call, struct unwind_rule *ret)
{
    const struct symbol *function = binary_find_function(cache->binary, address);
    struct address_range range = {0};
    if (function && !function->size_is_limit)
        range = (struct address_range){function->address, function->address + function->size};
    return infer_within(cache, architecture, range, address, in_call, ret);
}

static bool recognise_trampoline(struct rule_cache *cache, const struct architecture *architecture,
                                 file_address address, struct unwind_rule *ret)
{
    struct address_range range = {address - minimum(address, TRAMPOLINE_SIZE),
                                  address + TRAMPOLINE_SIZE};
    AUTO_VECTOR struct buffer code = {0};
    return binary_read_code_around(cache->binary, address, &range, &code) &&
           architecture->signal_rule((struct code_window){buffer_bytes(&code), range.start},
                                     address, ret);
}

// A library's entry may be any function: that of the 32-bit vdso makes system calls.
static bool is_entry_function(const struct binary *binary, file_address start)
{
    return start && start == binary_header(binary)->entry && binary_is_program(binary);
}

// Returns 0 unless a symbol shows the start. A part that the compiler moved runs in its function's
// frame.
static file_address start_of_function(struct rule_cache *cache, file_address address)
{
    const struct symbol *function = binary_find_function(cache->binary, address);
    return function && function->name && !strstr(function->name, ".cold") &&
                   (!function->size_is_limit || binary_has_all_symbols(cache->binary))
               ? function->address
               : 0;
}

// The code that starts a thread or a coroutine seldom has CFI to say that nothing called it.
// makecontext() and its like plant the address of code that ends the coroutine, and CFI that is
// sought one byte before that is no help.
static enum rule_kind classify_return_address(struct rule_cache *cache,
                                              const struct architecture *architecture,
                                              file_address return_address)
{
    struct address_range range = window_around(return_address);
    AUTO_VECTOR struct buffer code = {0};
    if (!binary_read_code_around(cache->binary, return_address, &range, &code))
        return RULE_MISSING;
    enum return_site site =
        architecture->return_site((struct code_window){buffer_bytes(&code), range.start},
                                  start_of_function(cache, return_address - 1), return_address);
    struct stated_rule stated;
    if (site == SITE_PLANTED_DEAD_END ||
        (site == SITE_PLANTED && binary_find_rule(cache->binary, return_address, &stated) &&
         stated.rule.kind == RULE_ROOT))
        return RULE_PLANTED_ROOT;
    return site == SITE_FIRST_CALL     ? RULE_TRAMPOLINE
           : site == SITE_THREAD_START ? RULE_ROOT
                                       : RULE_MISSING;
}

// Derives a rule for code that is not an ordinary function with CFI. `stated` is NULL if no table
// has a rule.
static struct unwind_rule work_out_unusual_rule(struct rule_cache *cache,
                                                const struct architecture *architecture,
                                                const struct stated_rule *stated,
                                                file_address address, bool in_call)
{
    struct unwind_rule rule;
    if (binary_changed(cache->binary))
        return (struct unwind_rule){.kind = RULE_MISSING};
    // While the kernel returns from a signal, the thread is just past the trampoline's end.
    const struct symbol *function = binary_find_function(cache->binary, address);
    bool may_be_past_end = !in_call && (!function || function->size_is_limit);
    if (function && !function->size_is_limit && is_entry_function(cache->binary, function->address))
        return (struct unwind_rule){.kind = RULE_ROOT};
    if (recognise_trampoline(cache, architecture, address + in_call, &rule) ||
        (may_be_past_end && recognise_trampoline(cache, architecture, address - 1, &rule)))
        return rule;
    if (stated)
        return stated->rule;
    enum rule_kind root =
        in_call ? classify_return_address(cache, architecture, address + 1) : RULE_MISSING;
    if (root != RULE_MISSING)
        return (struct unwind_rule){.kind = root};
    if (infer_from_code(cache, architecture, address, in_call, &rule))
        return rule;

    file_address entry = binary_header(cache->binary)->entry;
    struct stated_rule at_entry;
    bool in_entry_code = entry && address - entry < ENTRY_CODE_SIZE &&
                         !binary_find_rule(cache->binary, entry, &at_entry);
    return (struct unwind_rule){.kind = in_entry_code ? RULE_ROOT : RULE_MISSING};
}

static struct unwind_rule work_out_rule(struct rule_cache *cache, file_address address,
                                        bool in_call)
{
    const struct architecture *architecture =
        architecture_for_machine(binary_header(cache->binary)->elf_machine);
    struct unwind_rule rule = {.kind = RULE_MISSING};
    if (!architecture ||
        (cache->is_go && go_runtime_rule(cache->binary, architecture, address, in_call, &rule)))
        return rule;

    struct stated_rule stated;
    bool is_stated = binary_find_rule(cache->binary, address, &stated);
    if (!is_stated || !stated.function.end)
        return work_out_unusual_rule(cache, architecture, is_stated ? &stated : NULL, address,
                                     in_call);
    if (stated.rule.kind == RULE_MISSING)
        return stated.rule;
    if (stated.changes_stack)
        return (struct unwind_rule){.kind = RULE_OTHER_STACK};

    // A program without a C library has its entry in C, with the CFI of any function.
    if (is_entry_function(cache->binary, stated.function.start))
        return (struct unwind_rule){.kind = RULE_ROOT};
    // A planted address may be that of a function which follows this one without a gap.
    if (in_call && address + 1 == stated.function.end && !binary_changed(cache->binary) &&
        classify_return_address(cache, architecture, address + 1) == RULE_PLANTED_ROOT)
        return (struct unwind_rule){.kind = RULE_PLANTED_ROOT};

    // In an epilogue, coarse CFI would lead to the caller's frame record, and so skip the caller.
    struct unwind_rule exact;
    if (stated.is_coarse && !in_call && !binary_changed(cache->binary) &&
        infer_within(cache, architecture, stated.function, address, false, &exact))
        return exact;
    return stated.rule;
}

static uint32_t share_rule(struct rule_cache *cache, const struct unwind_rule *rule)
{
    _Static_assert(sizeof(*rule) == 32, "no padding, which would differ between equal rules");
    XXH128_hash_t hash = XXH3_128bits(rule, sizeof(*rule));
    uint32_t number = id_map_number(&cache->rule_numbers, (uint32_t)hash.high64, hash.low64);
    if (number > cache->rules.count)
        vector_push(&cache->rules, *rule);
    return number - 1;
}

static void grow_sites(struct rule_cache *cache)
{
    AUTO_FREE struct code_site *old = cache->sites;
    size_t old_capacity = cache->site_capacity;
    cache->site_capacity = old_capacity ? old_capacity * 2 : 64;
    cache->sites = allocate(cache->site_capacity, sizeof(*cache->sites));
    for (size_t i = 0; old && i < old_capacity; i++)
        if (old[i].key)
            *rule_cache_probe(cache, old[i].key) = old[i];
}

struct code_site *rule_cache_fill(struct rule_cache *cache, file_address address, bool in_call)
{
    if (!cache->sites)
        cache->is_go = binary_is_go(cache->binary);
    if (++cache->site_count * 3 > cache->site_capacity * 2)
        grow_sites(cache);
    struct unwind_rule rule = work_out_rule(cache, address, in_call);
    uint64_t key = code_site_key(address, in_call);
    struct code_site *site = rule_cache_probe(cache, key);
    *site = (struct code_site){key, share_rule(cache, &rule)};
    return site;
}

bool rule_cache_recheck(struct rule_cache *cache, file_address address)
{
    size_t known = cache->rechecked.count;
    if (id_map_number(&cache->rechecked, 0, address) <= known)
        return false;
    const struct architecture *architecture =
        architecture_for_machine(binary_header(cache->binary)->elf_machine);
    struct code_site *site = rule_cache_find(cache, address, false);
    const struct unwind_rule stated = cache->rules.items[site->rule];
    struct unwind_rule inferred;
    if (stated.kind != RULE_OFFSETS || binary_changed(cache->binary) ||
        !infer_from_code(cache, architecture, address, false, &inferred) ||
        inferred.cfa_register != stated.cfa_register || inferred.cfa_offset == stated.cfa_offset)
        return false;
    site->rule = share_rule(cache, &inferred);
    return true;
}
