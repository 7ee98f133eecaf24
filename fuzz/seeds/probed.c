// Static probes with each form of operand, and functions that end in each way.
#include <sys/sdt.h>

long counts[4];
long (*hook)(long);

__attribute__((noinline)) long leaf(long index, const short *value)
{
    STAP_PROBE4(seed, leaf, counts[index], counts[2], *value, -5);
    return index ? counts[index] : hook(index);
}

__attribute__((noinline)) long caller(long index)
{
    return leaf(hook(index), (short *)counts);
}
