// Fires static probes whose arguments lie wherever a compiler may leave them. It prints how often
// it found the probe `guarded` switched on.
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier): the header's own name.

#include <stdint.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>

#define SEMAPHORE(name)                                                                            \
    __attribute__((section(".probes"), used)) volatile unsigned short shop_##name##_semaphore

SEMAPHORE(constants);
SEMAPHORE(widths);
SEMAPHORE(memory);
SEMAPHORE(real);
SEMAPHORE(guarded);
SEMAPHORE(order__start);
SEMAPHORE(order__done);
SEMAPHORE(order__failed);

#define APART __attribute__((noinline))

struct item {
    long id;
    short stock;
};

int global_count = -41;
struct item global_item = {7, -8};
static long table[4] = {100, 200, 300, 400};
static __thread int of_thread = 77;

APART void fire_widths(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g,
                       uint64_t h)
{
    STAP_PROBE8(shop, widths, a, b, c, d, e, f, g, h);
}

APART void fire_memory(const struct item *item, const long *values, long index)
{
    volatile int local = 5;
    STAP_PROBE8(shop, memory, global_count, global_item.stock, table[index], item->stock,
                values[index], values[index + 1], local, of_thread);
}

APART void fire_real(const double *large, const float *small)
{
    STAP_PROBE2(shop, real, *large, *small);
}

APART void take_order(int number)
{
    STAP_PROBE2(shop, order__start, number, number % 2 ? "odd" : "even");
    usleep(number == 6 ? 200000 : 1000);
    if (number == 9)
        STAP_PROBE(shop, order__failed);
    else
        STAP_PROBE1(shop, order__done, number);
}

int main(int count, char **words)
{
    // Nothing below is known to the compiler.
    int one = count + !*words;
    table[3] += one;
    of_thread += one;
    STAP_PROBE3(shop, constants, 5, -6, 0x7123456789L);
    fire_widths((int8_t)-one, (uint8_t)-one, (int16_t)-one, (uint16_t)-one, -one, (uint32_t)-one,
                -one, (uint64_t)-one);
    fire_memory(&global_item, table, one + 1);
    fire_real(&(double){2.5 * one}, &(float){-0.25F * (float)one});
    int switched_on = 0;
    for (int i = 0; i < 10; i++) {
        if (shop_guarded_semaphore) {
            STAP_PROBE1(shop, guarded, i);
            switched_on++;
        }
        take_order(i);
    }
    printf("%d\n", switched_on);
    return 0;
}
