// Passes a probe on one short thread after another, and then asks malloc for 256 MiB.
#include <kerntide/probe.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *pass(void *unused)
{
    PERF_ENTRY(step, "A step");
    PERF_EXIT(step);
    return unused;
}

int main(void)
{
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, pass, NULL) || pthread_join(thread, NULL))
            return 1;
    }
    void *volatile block = malloc(256 << 20);
    puts(block ? "allocated" : "refused");
}
