// Gives each lock an id that is the same for all its waiters, and keeps its name.
//
// An id is a hash with a random key for each recording, so it needs no table and reveals no kernel
// address.
#pragma once

#include <sys/random.h>

#include "base/string_pool.h"
#include "trace/kernel_events.h"

#define LOCK_ID_BITS 48
#define MAX_KEPT_LOCK_NAMES 65536

struct lock_ids {
    uint64_t key;
    struct id_map name_numbers; // By id.
    struct string_pool names;
};

static inline void lock_ids_init(struct lock_ids *ids)
{
    *ids = (struct lock_ids){0};
    if (getrandom(&ids->key, sizeof(ids->key), GRND_INSECURE) < 0)
        ids->key = (uintptr_t)ids;
}

static inline void lock_ids_deinit(struct lock_ids *ids)
{
    id_map_deinit(&ids->name_numbers);
    string_pool_deinit(&ids->names);
}

// `space` identifies the address space, such as a process.
static inline uint64_t lock_id_of(const struct lock_ids *ids, uint64_t space, uint64_t address)
{
    uint64_t hash = hash_integer(hash_integer(space ^ ids->key) ^ (address & ~LOCK_ID_PLACE)) >>
                    (64 - LOCK_ID_BITS);
    return ((hash | (LOCK_ID_PLACE + 1)) & ~LOCK_ID_PLACE) | (address & LOCK_ID_PLACE);
}

// Returns the lock's kept name, which may be empty, or NULL if none was kept.
static inline const char *lock_ids_recall(const struct lock_ids *ids, uint64_t id)
{
    uint32_t number = id_map_get(&ids->name_numbers, 0, id);
    return number ? ids->names.texts.items[number - 1] : NULL;
}

// Returns a copy, which lasts until the next call.
static inline const char *lock_ids_keep(struct lock_ids *ids, uint64_t id, const char *name)
{
    if (ids->name_numbers.count == MAX_KEPT_LOCK_NAMES) {
        lock_ids_deinit(ids);
        *ids = (struct lock_ids){ids->key};
    }
    uint32_t number = string_pool_id(&ids->names, name);
    *id_map_slot(&ids->name_numbers, 0, id) = number;
    return ids->names.texts.items[number - 1];
}
