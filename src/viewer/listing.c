#include "viewer/listing.h"

#include <strings.h>

#include "base/memory.h"
#include "base/radix_sort.h"

// Enough for a search's events, the events of one kind among them, and those sorted differently.
#define KEPT_LISTINGS 3

static void items_destroy(void *value)
{
    vector_deinit((struct id_vector *)value);
    free(value);
}

static void sort_items(const struct listing_kind *kind, struct question *question,
                       struct id_vector *items)
{
    bool descends = *question->sort == '-';
    AUTO_FREE uint64_t *keys = allocate(items->count, sizeof(*keys));
    kind->find_keys(question, question->sort + descends, items, keys);
    uint64_t highest = 0;
    for (size_t i = 0; i < items->count; i++)
        highest = keys[i] == UINT64_MAX ? highest : maximum(highest, keys[i]);
    // Items without a value come last either way.
    for (size_t i = 0; i < items->count; i++)
        keys[i] = keys[i] == UINT64_MAX ? highest + 1 : descends ? highest - keys[i] : keys[i];
    radix_sort(items->items, keys, items->count);
}

struct error *listing_items(const struct listing_kind *kind, struct question *question,
                            const struct id_vector **ret)
{
    struct cache *listings = &question->trace->listings;
    const char *key = arena_format(&question->arena, "%s %s", kind->name, question->key);
    if ((*ret = cache_find(listings, key)))
        return NULL;
    cache_make_room(listings, KEPT_LISTINGS);
    struct id_vector *items = allocate(1, sizeof(*items));
    struct error *err = kind->find(question, items);
    if (err) {
        items_destroy(items);
        return err;
    }
    if (question->sort)
        sort_items(kind, question, items);
    *ret = cache_add(listings, key, items, items_destroy);
    return NULL;
}

struct error *add_listed_rows(const struct listing_kind *kind, struct question *question,
                              struct answer *answer)
{
    const struct id_vector *items;
    TRY(listing_items(kind, question, &items));
    struct table *table = answer_add_table(answer, "rows");
    for (uint64_t i = question->first; i < items->count && i - question->first < question->count;
         i++)
        kind->put_row(question, items->items[i], table);

    size_t position = question->has_item ? 0 : items->count;
    while (position < items->count && items->items[position] != question->item)
        position++;
    table = answer_add_table(answer, "listing");
    table_count(table, "count", 0, items->count);
    table_id_if(table, "position", 0, position < items->count, position);
    table_end_row(table);
    return NULL;
}

struct ranked_text {
    const char *text;
    uint32_t index;
};

static int alphabetically(const void *left, const void *right)
{
    const struct ranked_text *a = left, *b = right;
    return strcasecmp(a->text, b->text) ?: strcmp(a->text, b->text);
}

uint32_t *rank_texts(const struct text_vector *texts)
{
    AUTO_VECTOR VECTOR(struct ranked_text) sorted = {0};
    for (uint32_t i = 0; i < texts->count; i++)
        vector_push(&sorted, {texts->items[i], i});
    vector_sort(&sorted, alphabetically);
    uint32_t *ranks = allocate(texts->count, sizeof(*ranks)), rank = 0;
    for (size_t i = 1; i < sorted.count; i++) {
        rank += !text_equal(sorted.items[i - 1].text, sorted.items[i].text);
        ranks[sorted.items[i].index] = rank;
    }
    return ranks;
}
