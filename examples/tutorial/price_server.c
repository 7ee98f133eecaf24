// A server for docs/tutorial.md that knows nothing of kerntide. It answers each request in
// microseconds, except for the rare one that arrives while the prices are being reloaded. A thread
// of its own plays the client.
//
//     price_server [REQUESTS]
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

// Keeps the small functions of this program apart in a report, as those of a larger one would be.
#define SEPARATE __attribute__((noinline))

#define ITEMS 100000
#define DEFAULT_REQUESTS 500
#define US_BETWEEN_REQUESTS 1000
#define US_BETWEEN_RELOADS 300000
#define RELOAD_PASSES 600

static pthread_mutex_t price_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t prices[ITEMS];
static long requests = DEFAULT_REQUESTS;

SEPARATE static void reload_prices(void)
{
    uint32_t price = prices[0];
    for (int pass = 0; pass < RELOAD_PASSES; pass++)
        for (size_t i = 0; i < ITEMS; i++)
            prices[i] = price = price * 1664525 + 1013904223;
}

static void *run_reloader(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "reloader");
    for (;;) {
        usleep(US_BETWEEN_RELOADS);
        pthread_mutex_lock(&price_lock); // Filling a second table would need the lock only to swap.
        reload_prices();
        pthread_mutex_unlock(&price_lock);
    }
    return NULL;
}

static void *run_client(void *connection)
{
    int fd = *(int *)connection;
    pthread_setname_np(pthread_self(), "client");
    for (long i = 0; i < requests; i++) {
        uint32_t item = i % ITEMS, price;
        if (write(fd, &item, sizeof(item)) < 0 || read(fd, &price, sizeof(price)) < 0)
            err(1, "asking for a price");
        usleep(US_BETWEEN_REQUESTS);
    }
    close(fd);
    return NULL;
}

SEPARATE static void handle_request(int fd, uint32_t item)
{
    pthread_mutex_lock(&price_lock);
    uint32_t price = prices[item % ITEMS];
    pthread_mutex_unlock(&price_lock);
    if (write(fd, &price, sizeof(price)) < 0)
        err(1, "answering");
}

int main(int count, char **arguments)
{
    char *end = NULL;
    if (count > 1)
        requests = strtol(arguments[1], &end, 10);
    if (count > 2 || (end && *end) || requests < 1) {
        fputs("usage: price_server [REQUESTS]\n", stderr);
        return 2;
    }
    static int ends[2];
    pthread_t reloader, client;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) ||
        pthread_create(&reloader, NULL, run_reloader, NULL) ||
        pthread_create(&client, NULL, run_client, &ends[1]))
        errx(1, "cannot create a socket or a thread");
    uint32_t item;
    while (read(ends[0], &item, sizeof(item)) == sizeof(item))
        handle_request(ends[0], item);
    return 0;
}
