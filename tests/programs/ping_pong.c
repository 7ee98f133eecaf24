// ping_pong: two processes wake each other through pipes, one in `ping` and the other in `pong`.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define TURNS 50

// The sleep lets the other one block first.
DISTINCT int turn(int out, int in)
{
    char byte = 0;
    usleep(200);
    return write(out, &byte, 1) + read(in, &byte, 1) == 2;
}

DISTINCT int ping(int out, int in)
{
    int done = 0;
    for (int i = 0; i < TURNS; i++)
        done += turn(out, in);
    return done;
}

DISTINCT int pong(int out, int in)
{
    char byte;
    int done = read(in, &byte, 1) == 1;
    for (int i = 1; i < TURNS; i++)
        done += turn(out, in);
    return done + (write(out, &byte, 1) == 1);
}

int main(void)
{
    int there[2], back[2];
    if (pipe(there) || pipe(back))
        return 1;
    if (!fork())
        return !pong(back[1], there[0]);
    return ping(there[1], back[0]) != TURNS || wait(NULL) < 0;
}
