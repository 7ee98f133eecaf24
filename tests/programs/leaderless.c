// leaderless: its main thread exits, and another prints the pid and then works for ever.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "spin.h"

DISTINCT void *carry_on(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (;;)
        SPIN(100);
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, carry_on, (void *)pthread_self());
    pthread_exit(NULL);
}
