// Prints its process ID, and spins in a function and a thread whose names have wide characters.
// The thread's name also has the sequence that clears a terminal.
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "spin.h"

#define LIFETIME_S 150

void widely_named(void) __asm__("\"計算する関数の名前はとても長いのです\"");

DISTINCT void widely_named(void)
{
    SPIN(10);
}

int main(void)
{
    alarm(LIFETIME_S);
    prctl(PR_SET_NAME, "名\033[2J\nx");
    printf("%d\n", getpid());
    fflush(stdout);
    for (;;)
        widely_named();
}
