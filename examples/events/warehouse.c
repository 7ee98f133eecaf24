// Serves requests that need a lock, which a second thread now and then keeps for a long audit.
// Each request is an activity, and is counted. docs/why.md finds the cause of the slow ones.
//
//     warehouse [REQUESTS]
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <kerntide/counter.h>
#include <kerntide/event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Keeps the small functions of this program apart in a report, as those of a larger one would be.
#define SEPARATE __attribute__((noinline))

#define DEFAULT_REQUESTS 100
#define US_BETWEEN_REQUESTS 1000
#define US_BETWEEN_AUDITS 60000
#define RESERVE_STEPS 200000
#define AUDIT_STEPS 30000000

KT_PROVIDER(warehouse, "Acme.Warehouse");
KT_COUNTER(requests, "Acme Warehouse", "Requests/sec", KT_COUNTER_RATE, "Requests served.");

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long stock;

SEPARATE static void audit(void)
{
    pthread_mutex_lock(&stock_lock);
    for (unsigned long step = 0; step < AUDIT_STEPS; step++)
        stock = stock * 31 + step;
    pthread_mutex_unlock(&stock_lock);
}

static void *run_audits(void *unused)
{
    pthread_setname_np(pthread_self(), "auditor");
    while (usleep(US_BETWEEN_AUDITS) == 0)
        audit();
    return unused;
}

SEPARATE static unsigned long reserve(long item)
{
    pthread_mutex_lock(&stock_lock);
    for (unsigned long step = 0; step < RESERVE_STEPS; step++)
        stock = stock * 31 + item;
    unsigned long left = stock % 100;
    pthread_mutex_unlock(&stock_lock);
    return left;
}

int main(int count, char **arguments)
{
    char *end = NULL;
    long total = count > 1 ? strtol(arguments[1], &end, 10) : DEFAULT_REQUESTS;
    if (count > 2 || (end && *end) || total < 1) {
        fputs("usage: warehouse [REQUESTS]\n", stderr);
        return 2;
    }
    pthread_t auditor;
    if (pthread_create(&auditor, NULL, run_audits, NULL) != 0) {
        fputs("warehouse: cannot start a thread\n", stderr);
        return 1;
    }
    for (long id = 1; id <= total; id++) {
        KT_START(warehouse, "Request", KT_LEVEL_INFO, 0, id, KT_I64("item", id % 3));
        unsigned long left = reserve(id % 3);
        KT_STOP(warehouse, "Request", KT_LEVEL_INFO, 0, id, KT_U64("left", left));
        kt_counter_add(&requests, 1);
        usleep(US_BETWEEN_REQUESTS);
    }
    return 0;
}
