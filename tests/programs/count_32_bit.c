// For -m32 -Os -nostdlib -static. Its `inc eax` is a prefix in 64-bit code, and its absolute
// addresses are relative there.
volatile int total;

__attribute__((noinline)) void work(void)
{
    for (total = 0; total < 100000000; total++)
        __asm__ volatile("inc %%eax" ::: "eax");
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void _start(void)
{
    work();
    __asm__ volatile("int $0x80" ::"a"(1), "b"(0));
}
