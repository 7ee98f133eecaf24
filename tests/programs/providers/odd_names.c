// Names that SQL would confuse or take for its own, and numbers that it has no type for. With an
// argument, it writes only the event whose name is in lower case.
#include <kerntide/event.h>

KT_PROVIDER(odd, "Acme.Odd");

int main(int count, char **arguments)
{
    if (count == 1)
        KT_EVENT(odd, "Case", KT_LEVEL_INFO, 1, KT_I32("n", 1), KT_I32("N", 2), KT_I32("tid", 3),
                 KT_I32("trace", 4));
    KT_EVENT(odd, "case", KT_LEVEL_INFO, 1, KT_I32("n", 5));
    if (count > 1)
        return 0;
    KT_EVENT(odd, "x\"); DROP TABLE events; --", KT_LEVEL_INFO, 1, KT_I32("a\" HIDDEN, \"b", 6),
             KT_STRING("\x1b[31m\xff", "\x1b[31m\xff"), KT_I32("\x1b[31m\xfe", 7));
    static const uint64_t numbers[] = {UINT64_MAX, 5, 1ULL << 63, UINT64_MAX - 1, UINT64_MAX};
    for (int i = 0; i < 5; i++)
        KT_EVENT(odd, "Big", KT_LEVEL_INFO, 1, KT_U64("n", numbers[i]), KT_HEX("at", numbers[i]));
    static const int64_t ends[] = {INT64_MIN, INT64_MAX};
    KT_EVENT(odd, "Wide", KT_LEVEL_INFO, 1, KT_U64("epoch_ns", 1700000000000000001),
             KT_I64_ARRAY("ends", ends, 2));
    return 0;
}
