#include "sdk/catalog.h"

#include <string.h>

#include "abi/ring.h"
#include "sdk/sessions.h"

#define BUCKET_COUNT 512

// Hash chains of entry ids. A library that is loaded repeatedly finds its entries here. One struct
// holds both arrays so that a small program touches one page.
static struct {
    _Atomic uint16_t first[BUCKET_COUNT];
    uint16_t next[KT_MAX_ENTRIES];
} chains;

const char kt_no_sessions;

const struct kt_entry *kt_catalog_entry(unsigned id)
{
    uint32_t place = kt_memory->entries[id];
    return place ? (const struct kt_entry *)(kt_memory->catalog + place - 1) : NULL;
}

unsigned kt_catalog_limit(const struct kt_memory *memory)
{
    uint32_t count = memory->entry_count;
    return count < KT_MAX_ENTRIES ? count + 1 : KT_MAX_ENTRIES;
}

static bool is_same(const struct kt_entry *entry, const struct kt_entry *heading,
                    const struct kt_text *parts, size_t part_count)
{
    if (!entry || memcmp(entry, heading, sizeof(*entry)) != 0)
        return false;
    const char *text = entry->text;
    for (size_t i = 0; i < part_count; text += parts[i++].size)
        if (memcmp(text, parts[i].data, parts[i].size) != 0)
            return false;
    return true;
}

static unsigned append(const struct kt_entry *heading, const struct kt_text *parts,
                       size_t part_count)
{
    uint32_t size = (uint32_t)kt_padded(sizeof(*heading) + heading->text_size);
    if (kt_memory->catalog_size > KT_CATALOG_SIZE)
        return 0;
    uint32_t offset = atomic_fetch_add(&kt_memory->catalog_size, size);
    unsigned id = offset + size <= KT_CATALOG_SIZE ? ++kt_memory->entry_count : KT_MAX_ENTRIES;
    if (id >= KT_MAX_ENTRIES)
        return 0;
    char *next = mempcpy(kt_memory->catalog + offset, heading, sizeof(*heading));
    for (size_t i = 0; i < part_count; i++)
        next = mempcpy(next, parts[i].data, parts[i].size);
    kt_memory->entries[id] = offset + 1;
    kt_sessions_apply(id);
    return id;
}

unsigned kt_catalog_add(struct kt_entry *heading, const struct kt_text *parts, size_t part_count)
{
    size_t size = 0, hash = 0;
    for (size_t i = 0; i < part_count; size += parts[i++].size)
        for (size_t j = 0; j < parts[i].size; j++)
            hash = hash * 33 + (uint8_t)parts[i].data[j];
    heading->text_size = (uint16_t)size;

    _Atomic uint16_t *bucket = &chains.first[hash % BUCKET_COUNT];
    uint16_t first = *bucket;
    for (unsigned id = first; id && size <= KT_MAX_ENTRY_TEXT; id = chains.next[id])
        if (is_same(kt_catalog_entry(id), heading, parts, part_count))
            return id;

    // Two threads may add the same entry at once. That only costs room.
    unsigned id = size <= KT_MAX_ENTRY_TEXT ? append(heading, parts, part_count) : 0;
    if (!id) {
        kt_memory->refused_entries++;
        return 0;
    }
    do
        chains.next[id] = first;
    while (!atomic_compare_exchange_weak(bucket, &first, (uint16_t)id));
    return id;
}

unsigned kt_catalog_number(unsigned id, enum kt_entry_kind kind, unsigned limit)
{
    uint16_t known = kt_memory->numbers[id];
    if (known)
        return known;
    uint32_t number = ++kt_memory->claimed_numbers[kind];
    if (number >= limit)
        return 0;
    bool first = atomic_compare_exchange_strong(&kt_memory->numbers[id], &known, (uint16_t)number);
    return first ? number : known;
}

// The parent's threads keep running. Copying in this order makes every listed entry complete.
void kt_catalog_copy(struct kt_memory *child, const struct kt_memory *parent)
{
    unsigned limit = kt_catalog_limit(parent);
    child->entry_count = limit - 1;
    child->refused_entries = parent->refused_entries;
    bool numbered = false;
    for (unsigned kind = 0; kind < KT_MAX_ENTRY_KINDS; kind++)
        numbered |= parent->claimed_numbers[kind] != 0;
    for (unsigned id = 1; id < limit; id++) {
        atomic_store_explicit(&child->entries[id], parent->entries[id], memory_order_relaxed);
        if (numbered)
            atomic_store_explicit(&child->numbers[id], parent->numbers[id], memory_order_relaxed);
    }
    for (unsigned kind = 0; kind < KT_MAX_ENTRY_KINDS; kind++)
        child->claimed_numbers[kind] = parent->claimed_numbers[kind];
    uint32_t size = parent->catalog_size;
    child->catalog_size = size;
    memcpy(child->catalog, parent->catalog, size < KT_CATALOG_SIZE ? size : KT_CATALOG_SIZE);
}
