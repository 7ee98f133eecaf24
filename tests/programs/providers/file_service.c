// Two threads, worker-0 and worker-1, serve 40 requests each. Every request reads small.txt. One in
// ten is for /report: it also reads large.txt three times, and sleeps 20 ms in wait_for_backend.
//
// With a number, they instead serve that many requests each, which do nothing but write 8 events.
#include <kerntide/event.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

KT_PROVIDER(service, "Acme.Files");

static long empty_requests;

static void read_file(const char *path)
{
    char data[64];
    int fd = open(path, O_RDONLY);
    if (read(fd, data, sizeof(data)) < 0)
        abort();
    close(fd);
}

static __attribute__((noipa)) void wait_for_backend(void)
{
    usleep(20000);
}

// The pauses keep each read well inside its request, whatever the error between the two clocks.
static void work(int is_report)
{
    usleep(200);
    read_file("small.txt");
    for (int i = 0; is_report && i < 3; i++)
        read_file("large.txt");
    if (is_report)
        wait_for_backend();
    usleep(200);
}

static void *serve(void *name)
{
    pthread_setname_np(pthread_self(), name);
    for (long i = 0; i < (empty_requests ?: 40); i++) {
        uint64_t id = kt_activity_new();
        KT_START(service, "Request", KT_LEVEL_INFO, 1, id,
                 KT_STRING("url", i % 10 == 7 ? "/report" : "/home"));
        for (int step = 0; empty_requests && step < 8; step++)
            KT_EVENT(service, "Step", KT_LEVEL_INFO, 1, KT_U64("request", id),
                     KT_I32("step", step));
        if (!empty_requests)
            work(i % 10 == 7);
        KT_STOP(service, "Request", KT_LEVEL_INFO, 1, id);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    empty_requests = count > 1 ? atol(arguments[1]) : 0;
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, serve, "worker-0");
    pthread_create(&threads[1], NULL, serve, "worker-1");
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
