// short_threads COUNT: does all its work in that many threads in turn, each far shorter than a
// period of the timer.
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

DISTINCT void *short_job(void *nothing)
{
    SPIN_US(400);
    return nothing;
}

int main(int count, char **arguments)
{
    for (int i = atoi(arguments[1]); i > 0; i--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, short_job, NULL) != 0)
            return 1;
        pthread_join(thread, NULL);
    }
    return 0;
}
