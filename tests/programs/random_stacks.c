// random_stacks MS: recurses 200 deep by random paths, so nearly every sample has its own stack.
#include <stdlib.h>

#include "spin.h"

static volatile int balance;

void left(int levels);
void right(int levels);

// NOLINTBEGIN(misc-no-recursion)
DISTINCT void left(int levels)
{
    if (levels)
        (random() & 1 ? left : right)(levels - 1);
    else
        SPIN(1);
    balance++;
}

DISTINCT void right(int levels)
{
    (random() & 1 || levels < 2 ? left : right)(levels ? levels - 1 : 0);
    balance--;
}
// NOLINTEND(misc-no-recursion)

int main(int count, char **arguments)
{
    for (long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 0; rounds > 0; rounds--)
        left(200);
}
