#include "binary/symbol_table.h"

#include "base/memory.h"
#include "base/numbers.h"

// How far back to look for a function that encloses a smaller one.
#define MAX_NESTED_SYMBOLS 8

void symbol_table_deinit(struct symbol_table *table)
{
    vector_deinit(&table->symbols);
    vector_deinit(&table->aliases);
    vector_deinit(&table->index);
    arena_deinit(&table->names);
    language_marks_deinit(&table->marks);
}

// A radix sort: a compiler has 40,000 symbols, and qsort on them costs as much as unwinding a
// second of samples. Sorting indexes with base/radix_sort.h, and then moving the symbols, is
// slower.
static void sort_by_address(struct symbol *symbols, size_t count)
{
    enum {
        DIGIT_BITS = 11,
        DIGITS = 1 << DIGIT_BITS
    };
    uint64_t varying_bits = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying_bits |= symbols[i].address ^ symbols[0].address;
        sorted &= symbols[i - 1].address <= symbols[i].address;
    }
    if (sorted)
        return;

    AUTO_FREE struct symbol *spare = reallocate(NULL, count, sizeof(*spare));
    struct symbol *from = symbols, *to = spare;
    for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += DIGIT_BITS) {
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].address >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].address >> shift) % DIGITS]++] = from[i];
        struct symbol *filled = to;
        to = from;
        from = filled;
    }
    if (from != symbols)
        memcpy(symbols, from, count * sizeof(*symbols));
}

// name@VERSION is kept for old programs; name@@VERSION is the current one.
static bool is_obsolete_version(const char *name)
{
    const char *at = strchr(name, '@');
    return at && at[1] != '@';
}

// Of two names for one address, prefers the one that a programmer would have written.
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    if (!a->name || !b->name)
        return !b->name;
    int order = three_way(a->size_is_limit, b->size_is_limit)
                    ?: three_way(a->binding == BINDING_MARKER, b->binding == BINDING_MARKER)
                    ?: three_way(strspn(a->name, "_"), strspn(b->name, "_"))
                    ?: three_way(is_obsolete_version(a->name), is_obsolete_version(b->name))
                    ?: three_way(a->binding, b->binding)
                    ?: three_way(strcspn(a->name, "@"), strcspn(b->name, "@"))
                    ?: strcmp(a->name, b->name);
    return order < 0;
}

static void build_index(struct symbol_table *table)
{
    const struct symbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    table->index.count = 0;
    if (!count)
        return;
    for (table->shift = 0;
         (symbols[count - 1].address - symbols[0].address) >> table->shift > count;)
        table->shift++;
    for (size_t i = 0; i < count; i++)
        while (table->index.count <= (symbols[i].address - symbols[0].address) >> table->shift)
            vector_push(&table->index, (unsigned)i);
    vector_push(&table->index, (unsigned)count);
}

// How many symbols start at or below `address`.
static size_t count_up_to(const struct symbol_table *table, file_address address)
{
    size_t stretch =
        table->index.count ? (address - table->symbols.items[0].address) >> table->shift : 0;
    if (!table->index.count || stretch >= table->index.count - 1 ||
        address < table->symbols.items[0].address)
        return vector_upper_bound(&table->symbols, address, address);
    size_t first = table->index.items[stretch];
    __typeof__(table->symbols) near = {table->symbols.items + first,
                                       table->index.items[stretch + 1] - first};
    return first + vector_upper_bound(&near, address, address);
}

void symbol_table_finish(struct symbol_table *table)
{
    struct symbol *symbols = table->symbols.items;
    sort_by_address(symbols, table->symbols.count);

    size_t kept = 0;
    file_address sized_end = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        struct symbol *last = kept ? &symbols[kept - 1] : NULL;
        if (last && last->address == symbols[i].address) {
            struct symbol loser = symbols[i];
            if (is_better(&symbols[i], last)) {
                loser = *last;
                *last = symbols[i];
            }
            if (loser.name && !loser.size_is_limit && !is_obsolete_version(loser.name))
                vector_push(&table->aliases, loser);
            continue;
        }
        if (last && !last->size_is_limit)
            sized_end = maximum(sized_end, last->address + last->size);
        // A label inside a function is not a function.
        if (symbols[i].size_is_limit && symbols[i].address < sized_end)
            continue;
        if (last && last->size_is_limit)
            last->size = (uint32_t)minimum(last->size, symbols[i].address - last->address);
        symbols[kept++] = symbols[i];
    }
    table->symbols.count = kept;
    build_index(table);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, file_address address)
{
    size_t after = count_up_to(table, address);
    for (size_t back = 1; back <= after && back <= MAX_NESTED_SYMBOLS; back++) {
        const struct symbol *symbol = &table->symbols.items[after - back];
        if (address - symbol->address < symbol->size)
            return symbol;
    }
    return NULL;
}

void symbol_table_add_aliases(const struct symbol_table *table, const struct symbol *symbol,
                              struct text_vector *names)
{
    for (size_t after = vector_upper_bound(&table->aliases, address, symbol->address);
         after && table->aliases.items[after - 1].address == symbol->address; after--)
        if (table->aliases.items[after - 1].size == symbol->size)
            vector_push(names, table->aliases.items[after - 1].name);
}
