// Prints the shared memory in KiB that 1,000 events take. Then a few threads write 300,000 each, in
// turn and in new rings, and it prints the fewest page faults that one of them took. It prints "no
// huge pages" instead if the kernel has none for it.
#include <kerntide/event.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE (2L << 20)
#define COLLAPSE 25
// One that is kept from running for 50 ms counts as slow for a while.
#define THREADS 3

KT_PROVIDER(lap, "Acme.Lap");

static long fewest_faults = 1 << 30;
static sem_t finished;

static void write_events(unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        KT_EVENT(lap, "Pair", KT_LEVEL_INFO, 0, KT_U32("number", i), KT_U32("count", count));
}

static void *count_faults(void *unused)
{
    write_events(300000);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    if (usage.ru_minflt < fewest_faults)
        fewest_faults = usage.ru_minflt;
    sem_post(&finished);
    // Its ring is not to pass to the next.
    pause();
    return NULL;
}

static long shared_kib(void)
{
    long kib = 0;
    FILE *file = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof(line), file);)
        sscanf(line, "RssShmem: %ld", &kib);
    fclose(file);
    return kib;
}

static int has_huge_pages(void)
{
    const long size = 8 * HUGE_PAGE_SIZE;
    int fd = memfd_create("trial", 0);
    char *room = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *start = mmap(room + -(unsigned long)room % HUGE_PAGE_SIZE, size, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED, fd, 0);
    if (getpagesize() != 4096 || ftruncate(fd, size) < 0)
        return 0;
    for (long offset = 0; offset < size; offset += HUGE_PAGE_SIZE)
        start[offset] = 1;
    int works = madvise(start, size, COLLAPSE) == 0;
    munmap(start, size);
    close(fd);
    return works;
}

int main(void)
{
    if (!has_huge_pages())
        return puts("no huge pages") < 0;
    long before_kib = shared_kib();
    write_events(1000);
    printf("%ld\n", shared_kib() - before_kib);
    sem_init(&finished, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, count_faults, NULL);
        sem_wait(&finished);
    }
    printf("%ld\n", fewest_faults);
    return 0;
}
