// The unwind rules of one binary, each worked out the first time that its address is seen.
//
// A sample has dozens of frames, and copying stacks keeps emptying the processor's caches, so the
// cost of unwinding is the number of cache lines touched. This cache touches one for each frame: an
// address leads to a 16-byte site, and the few distinct rules are shared.
#pragma once

#include "base/id_map.h"
#include "binary/binary.h"
#include "binary/unwind/rule.h"

struct code_site {
    uint64_t key; // 0 for an empty slot.
    uint32_t rule;
    uint32_t tag; // The caller's cached value, to save it a second lookup; 0 at first.
};

// To initialise, zero the struct and set `binary`.
struct rule_cache {
    struct binary *binary;
    struct code_site *sites; // A hash table.
    size_t site_count, site_capacity;
    VECTOR(struct unwind_rule) rules;
    struct id_map rule_numbers;
    struct id_map rechecked; // The addresses whose CFI has been checked against their instructions.
    bool is_go;
};

void rule_cache_deinit(struct rule_cache *cache);
void rule_cache_clear_tags(struct rule_cache *cache);
struct code_site *rule_cache_fill(struct rule_cache *cache, file_address address, bool in_call);
// Call this for an instruction whose rule has led nowhere. Returns true if the code implies a
// different rule, which replaces the old one. Clang can move the first part of an epilogue above a
// branch, and leave its CFI behind.
bool rule_cache_recheck(struct rule_cache *cache, file_address address);

static inline uint64_t code_site_key(file_address address, bool in_call)
{
    return address << 2 | (uint64_t)in_call << 1 | 1;
}

static inline struct code_site *rule_cache_probe(const struct rule_cache *cache, uint64_t key)
{
    for (size_t index = hash_integer(key);; index++) {
        struct code_site *site = &cache->sites[index & (cache->site_capacity - 1)];
        if (site->key == key || !site->key)
            return site;
    }
}

// Returns NULL if the address's rule has not been worked out.
static inline struct code_site *rule_cache_peek(const struct rule_cache *cache,
                                                file_address address, bool in_call)
{
    struct code_site *site =
        cache->sites ? rule_cache_probe(cache, code_site_key(address, in_call)) : NULL;
    return site && site->key ? site : NULL;
}

// `in_call` says that `address` is a return address minus one. The site, and the rules, stay where
// they are until the next call.
static inline struct code_site *rule_cache_find(struct rule_cache *cache, file_address address,
                                                bool in_call)
{
    return rule_cache_peek(cache, address, in_call) ?: rule_cache_fill(cache, address, in_call);
}
