// Spins at the bottom of a recursion 1,500 deep, and then as long halfway up it.
#include "spin.h"

static volatile int returns;

DISTINCT void bottom(void)
{
    SPIN(100);
}

DISTINCT void halfway(void)
{
    SPIN(100);
}

DISTINCT void descend(int levels) // NOLINT(misc-no-recursion)
{
    if (levels)
        descend(levels - 1);
    else
        bottom();
    if (levels == 750)
        halfway();
    returns++;
}

int main(void)
{
    descend(1500);
    return 0;
}
