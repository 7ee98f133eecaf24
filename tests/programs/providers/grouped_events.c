// Eight workers write events whose groups can be worked out by hand.
#include <kerntide/event.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#define WORKERS 8
#define READS 100
#define DISTINCT_KEYS 3000

KT_PROVIDER(store, "Test.Store");

static void *work(void *argument)
{
    char name[16];
    snprintf(name, sizeof(name), "worker-%d", *(const int *)argument);
    pthread_setname_np(pthread_self(), name);
    for (unsigned i = 1; i <= READS; i++)
        KT_EVENT(store, "Read", KT_LEVEL_INFO, 0, KT_STRING("path", i % 2 ? "odd" : "even"),
                 KT_U32("bytes", i), KT_U64("duration_ns", 1000 * i));
    return NULL;
}

static void serve(uint64_t id, const char *route, int status)
{
    KT_START(store, "Request", KT_LEVEL_INFO, 0, id, KT_STRING("route", route));
    if (id == 1)
        serve(2, "/inner", 500);
    KT_STOP(store, "Request", KT_LEVEL_INFO, 0, id, KT_I32("status", status));
}

int main(void)
{
    pthread_t workers[WORKERS];
    int numbers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        numbers[i] = i + 1;
        pthread_create(&workers[i], NULL, work, &numbers[i]);
    }
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);

    serve(1, "/outer", 200);
    serve(3, "/outer", 200);
    KT_START(store, "Request", KT_LEVEL_INFO, 0, 4, KT_STRING("route", "/never"));

    for (unsigned i = 0; i < 3 * DISTINCT_KEYS; i++)
        KT_EVENT(store, "Many", KT_LEVEL_INFO, 0, KT_U32("key", i % DISTINCT_KEYS),
                 KT_I64("change", DISTINCT_KEYS - (int64_t)i));

    KT_EVENT(store, "Mixed", KT_LEVEL_INFO, 0, KT_U8("count", 7), KT_U64("amount", 4));
    KT_EVENT(store, "Mixed", KT_LEVEL_INFO, 0, KT_I8("count", 7), KT_I32("amount", -3));
    KT_EVENT(store, "Mixed", KT_LEVEL_INFO, 0, KT_U8("count", 7), KT_F64("amount", 0.25));
    KT_EVENT(store, "Mixed", KT_LEVEL_INFO, 0, KT_U8("count", 7), KT_F64("amount", NAN));
    KT_EVENT(store, "Clash", KT_LEVEL_INFO, 0, KT_I32("pid", -5), KT_STRING("level", "high"),
             KT_STRING("note", "\x1b[2J"), KT_U64("huge", UINT64_MAX));
    return 0;
}
