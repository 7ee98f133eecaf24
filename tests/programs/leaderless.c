// leaderless: its main thread exits, and another prints the pid and then works for ever.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "spin.h"

DISTINCT void *carry_on(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (;;)
        SPIN(100);
}

int main(void)
{
    static pthread_t self, other;
    self = pthread_self();
    pthread_create(&other, NULL, carry_on, &self);
    pthread_exit(NULL);
}
