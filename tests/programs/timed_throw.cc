// Throws through a function in every fourth of 100 calls, and prints how many it caught.
#include <cstdio>
#include <stdexcept>

#define TIMED __attribute__((noinline, used))

static volatile long sink;

namespace store
{

struct Table {
    long rows = 0; // NOLINT(misc-non-private-member-variables-in-classes)

    TIMED void insert(int key)
    {
        if (key % 4 == 0)
            throw std::runtime_error("taken");
        rows++;
    }

    TIMED void insert(const char *key)
    {
        rows += *key;
    }
};

template <typename Key> TIMED void fill(Table &table, Key key)
{
    table.insert(key);
    sink = table.rows;
}

} // namespace store

static long sometimes_inlined(long value)
{
    return sink = value * 3;
}

static long (*volatile called)(long) = sometimes_inlined;

int main()
{
    store::Table table;
    int caught = 0;
    for (int i = 0; i < 100; i++) {
        try {
            store::fill(table, i);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    store::fill(table, "one");
    sometimes_inlined(sink);
    sometimes_inlined(sink + 1);
    called(1);
    std::printf("%d\n", caught);
}
