// A library that needs no relocation, so that the simplest loader can run it.
#include "spin.h"

DISTINCT static void hidden_leaf(void)
{
    long turns = 100000;
    __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc"); // the loop
}

void library_entry(void)
{
    hidden_leaf();
}

// Text of several pages, so that a part of it can be moved.
__asm__(".text; .fill 0x24000, 1, 0x90");
