#include "select/name_index.h"

#include <ctype.h>

#include "base/numbers.h"
#include "select/filter.h"

// The kernel cuts names after this, so a longer word can name a task too.
#define KEY_LENGTH 15

enum {
    BY_ID,
    BY_NAME
};

static uint64_t key_of(const char *name)
{
    uint64_t key = 0;
    for (size_t i = 0; i < KEY_LENGTH && name[i]; i++)
        key = hash_integer(key + (uint64_t)tolower((unsigned char)name[i]));
    return key;
}

// Other letters can match in another case, which the keys do not follow.
static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

static void add(struct name_index *index, uint32_t kind, uint64_t key, unsigned word)
{
    struct id_vector *list =
        vector_slot(&index->candidates, id_map_number(&index->lists, kind, key));
    vector_push(list, word);
}

void name_index_init(struct name_index *index, const struct text_vector *words)
{
    *index = (struct name_index){words};
    vector_slot(&index->candidates, 0);
    for (unsigned i = 0; i < words->count; i++) {
        const char *word = words->items[i], *colon = strrchr(word, ':');
        if (strpbrk(word, "*?[\\") || !is_ascii(word)) {
            vector_push(&index->candidates.items[0], i);
            continue;
        }
        add(index, BY_NAME, key_of(word), i);
        char *end;
        uint64_t id = strtoull(colon ? colon + 1 : word, &end, 10);
        if (!*end)
            add(index, BY_ID, id, i);
    }
}

void name_index_deinit(struct name_index *index)
{
    vector_for_each (list, &index->candidates)
        vector_deinit(list);
    vector_deinit(&index->candidates);
    id_map_deinit(&index->lists);
}

static bool try_word(const struct name_index *index, unsigned word, const char *name, uint32_t id,
                     bool *matched)
{
    bool is_named =
        filter_names_allow(&(struct text_vector){&index->words->items[word], 1}, name, id);
    if (is_named && matched)
        matched[word] = true;
    return is_named;
}

bool name_index_allows(const struct name_index *index, const char *name, uint32_t id, bool *matched)
{
    bool allows = !index->words->count;
    if (allows || !is_ascii(name)) {
        for (unsigned word = 0; word < index->words->count; word++)
            allows |= try_word(index, word, name, id, matched);
        return allows;
    }
    const uint32_t lists[] = {0, id_map_get(&index->lists, BY_ID, id),
                              id_map_get(&index->lists, BY_NAME, key_of(name))};
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
        if (!i || lists[i])
            vector_for_each (word, &index->candidates.items[lists[i]])
                if (!allows || (matched && !matched[*word]))
                    allows |= try_word(index, *word, name, id, matched);
    return allows;
}
