// Writes events with values that conditions can get wrong, from a thread that is named "scribe".
#include <kerntide/event.h>
#include <math.h>
#include <pthread.h>

KT_PROVIDER(store, "Acme.Values");

#define WRITE(name, ...) KT_EVENT(store, name, KT_LEVEL_INFO, 0, __VA_ARGS__)

static void write_texts(void)
{
    static const char *const paths[] = {"/var/a.log", "/var/b.LOG",  "/tmp/c.txt", "café.log",
                                        "CAFÉ",       "caf\xe9.log", "日本.log",   "",
                                        "a*b",        "x\\y"};
    for (unsigned i = 0; i < sizeof(paths) / sizeof(*paths); i++)
        WRITE("Open", KT_STRING("path", paths[i]), KT_I32("status", (int)i % 3 - 1),
              KT_U32("bytes", 1024 * i));
    static const char *const messages[] = {"disk full",        "disk", " full", "a=b",
                                           "it's \"5\" $HOME", "5"};
    for (unsigned i = 0; i < sizeof(messages) / sizeof(*messages); i++)
        WRITE("Log", KT_STRING("msg", messages[i]), KT_U16("http.status", i % 2 ? 500 : 200));
    WRITE("Größe", KT_U8("größe", 3), KT_U8("two words", 4), KT_U8("__proto__", 5),
          KT_I32("tid", -6), KT_U8("a-b/c", 7), KT_BYTES("data", "\x00\xab\xff", 3));
}

static void write_numbers(void)
{
    static const uint64_t large[] = {1ULL << 53, (1ULL << 53) + 1, 1ULL << 63, UINT64_MAX};
    static const int64_t small[] = {INT64_MIN, -(1LL << 53) - 1, -(1LL << 53), INT64_MAX};
    for (unsigned i = 0; i < 4; i++)
        WRITE("Large", KT_U64("id", large[i]), KT_I64("delta", small[i]), KT_HEX("flags", 15U << i),
              KT_BOOL("ok", i == 1), KT_U64("wait_ns", 1500000ULL * i));
    static const double reals[] = {0.1, -0.0, 2.5, 1e300, 5e-324, NAN, INFINITY, -INFINITY};
    for (unsigned i = 0; i < sizeof(reals) / sizeof(*reals); i++)
        WRITE("Real", KT_F64("ratio", reals[i]), KT_F32("single", (float)i / 10));
    static const int32_t sizes[] = {-7, 100, 101};
    static const double weights[] = {0.5, NAN, 8};
    for (unsigned count = 0; count <= 3; count++)
        WRITE("Batch", KT_I32_ARRAY("sizes", sizes, count),
              KT_F64_ARRAY("weights", weights, count));
}

int main(void)
{
    pthread_setname_np(pthread_self(), "scribe");
    KT_START(store, "Job", KT_LEVEL_INFO, 0, 1, KT_STRING("stage", "all"));
    write_texts();
    KT_START(store, "Job", KT_LEVEL_INFO, 0, 2, KT_STRING("stage", "numbers"));
    write_numbers();
    KT_STOP(store, "Job", KT_LEVEL_INFO, 0, 2);
    KT_STOP(store, "Job", KT_LEVEL_INFO, 0, 1);
    for (uint64_t hours = 1; hours <= 3; hours++)
        WRITE("Timed", KT_U64("duration_ns", hours * 3600000000000));
    KT_START(store, "Job", KT_LEVEL_INFO, 0, 3, KT_STRING("stage", "endless"));
    return 0;
}
