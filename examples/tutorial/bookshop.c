// A program for the manual's examples. It takes orders, and has two faults: one makes every order
// slow, and the other makes a rare one very slow.
//
//     bookshop [ORDERS]
#include <kerntide/probe.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Keeps the small functions of this program apart in a report, as those of a larger one would be.
#define SEPARATE __attribute__((noinline))

#define BOOKS 200000
#define DEFAULT_ORDERS 20000
#define ORDERS_BETWEEN_AUDITS 30000
#define AUDIT_PASSES 1500
#define RECEIPT_LINES 40

struct book {
    uint32_t number, cents;
};

static struct book books[BOOKS];

SEPARATE static const struct book *find_book(uint32_t number)
{
    for (size_t i = 0; i < BOOKS; i++)
        if (books[i].number == number) // The books are sorted, so a binary search would do.
            return &books[i];
    abort();
}

SEPARATE static uint64_t print_receipt(const struct book *book)
{
    char line[64];
    uint64_t bytes = 0;
    for (unsigned copies = 1; copies <= RECEIPT_LINES; copies++)
        bytes += snprintf(line, sizeof(line), "%u of %u: %u", copies, book->number,
                          copies * book->cents);
    return bytes;
}

SEPARATE static uint64_t audit_stock(void)
{
    uint64_t checksum = 0;
    for (int pass = 0; pass < AUDIT_PASSES; pass++)
        for (size_t i = 0; i < BOOKS; i++)
            checksum = checksum * 31 + books[i].cents;
    return checksum;
}

SEPARATE static uint64_t take_order(unsigned long order)
{
    PERF_SCOPE(order);
    uint64_t result = print_receipt(find_book(order * 7919 % BOOKS));
    if (order % ORDERS_BETWEEN_AUDITS == 0)
        result += audit_stock();
    return result;
}

int main(int count, char **arguments)
{
    char *end = NULL;
    long orders = count > 1 ? strtol(arguments[1], &end, 10) : DEFAULT_ORDERS;
    if (count > 2 || (end && *end) || orders < 1) {
        fputs("usage: bookshop [ORDERS]\n", stderr);
        return 2;
    }
    for (uint32_t i = 0; i < BOOKS; i++)
        books[i] = (struct book){i, 500 + i % 4000};
    uint64_t checksum = 0;
    for (long order = 1; order <= orders; order++)
        checksum += take_order(order);
    printf("%ld orders, checksum %04x\n", orders, (unsigned)(checksum & 0xffff));
    return 0;
}
