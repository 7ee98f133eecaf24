// Two threads each serve 10 orders, of which 2 are slow: they compute and then sleep. Each order
// has 3 items, and each item passes a probe. Between orders, a thread does other work. At the end,
// the main thread starts an activity that never stops.
#include <kerntide/event.h>
#include <kerntide/probe.h>
#include <pthread.h>
#include <unistd.h>

#include "../spin.h"

KT_PROVIDER(shop, "Acme.Orders");

DISTINCT static void price(void)
{
    PERF_SCOPE(price);
    SPIN_US(100);
}

DISTINCT static void audit(void)
{
    SPIN(30);
}

DISTINCT static void wait_for_stock(void)
{
    usleep(20000);
    __asm__ volatile("");
}

// Far more of its time is the probe's than its own.
DISTINCT static void touch(void)
{
    PERF_SCOPE(touch);
}

DISTINCT static void tidy_up(void)
{
    PERF_SCOPE(tidy_up);
    SPIN_US(50);
    KT_EVENT(shop, "Between", KT_LEVEL_INFO, 0);
    for (int i = 0; i < 2000; i++)
        touch();
    price();
    SPIN(8);
}

static void *serve(void *name)
{
    pthread_setname_np(pthread_self(), name);
    for (int order = 0; order < 10; order++) {
        uint64_t id = kt_activity_new();
        KT_START(shop, "Order", KT_LEVEL_INFO, 0, id, KT_I32("number", order));
        for (int item = 0; item < 3; item++) {
            KT_EVENT(shop, "Item", KT_LEVEL_INFO, 0, KT_I32("number", order));
            price();
        }
        if (order % 5 == 2) {
            audit();
            wait_for_stock();
        }
        KT_STOP(shop, "Order", KT_LEVEL_INFO, 0, id);
        tidy_up();
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, serve, "clerk-a");
    pthread_create(&threads[1], NULL, serve, "clerk-b");
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    KT_START(shop, "Closing", KT_LEVEL_INFO, 0, kt_activity_new());
    KT_EVENT(shop, "Last", KT_LEVEL_INFO, 0);
    usleep(20000);
    return 0;
}
