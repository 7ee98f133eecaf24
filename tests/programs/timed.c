// timed SCENE [COUNT]: calls functions in a way that is known, for those who time them.
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define TIMED __attribute__((noinline, used))
#else
#define TIMED __attribute__((noipa))
#endif

static volatile long sink;
static long count;
static jmp_buf escape;
static ucontext_t scheduler, coroutines[2];

static inline __attribute__((always_inline)) void spin_for(long ns)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < ns);
}

TIMED long tiny(long value)
{
    return value + 1;
}

TIMED void short_spin(void)
{
    spin_for(20000);
}

TIMED void long_spin(void)
{
    spin_for(200000);
}

static void (*volatile spinner)(void) = long_spin;

// A call through a pointer could throw, so this gets no return probe.
TIMED void indirect_spin(void)
{
    spinner();
    sink++;
}

TIMED void around_tiny_calls(void)
{
    for (int i = 0; i < 20; i++)
        sink += tiny(i);
    spin_for(200000);
}

TIMED void tail_caller(void)
{
    spin_for(200000);
    indirect_spin();
}

TIMED long recurse(long depth) // NOLINT(misc-no-recursion)
{
    long below = depth ? recurse(depth - 1) : 0;
    sink = below;
    return below + 1;
}

TIMED void maybe_jump(long number)
{
    if (number % 4 == 0)
        longjmp(escape, 1);
    sink++;
}

TIMED int call_fork(void)
{
    int child = fork();
    sink++;
    return child;
}

TIMED void call_exec(const char *program)
{
    execl(program, program, "tiny", "7", NULL);
    sink++;
}

TIMED void *die_inside(void *unused)
{
    pthread_exit(unused);
}

TIMED void yield_inside(int number)
{
    swapcontext(&coroutines[number], &scheduler);
    sink++;
}

enum colour {
    RED = -1
};

TIMED int handle(int id, const char *path, double weight, unsigned char flags, bool is_last,
                 enum colour colour, long sixth, short seventh)
{
    sink = id + (long)weight + flags + is_last + colour + sixth + seventh + !path;
    spin_for(id == 3 ? 30000000 : 0);
    return -id;
}

static void *call_tiny(void *unused)
{
    for (long i = 0; i < count; i++)
        sink = tiny(i);
    return unused;
}

static void run_coroutine(int number)
{
    for (;;)
        yield_inside(number);
}

static void run_coroutines(void)
{
    static char stacks[2][1 << 16];
    for (int i = 0; i < 2; i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){stacks[i], .ss_size = sizeof(stacks[i])};
        makecontext(&coroutines[i], (void (*)(void))run_coroutine, 1, i);
    }
    for (long i = 0; i < count; i++)
        swapcontext(&scheduler, &coroutines[i % 2]);
}

static void run_threads(void *(*start)(void *))
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, start, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

TIMED void one_round(const char *scene, long number)
{
    if (!strcmp(scene, "spins")) {
        sink = tiny(number);
        short_spin();
        indirect_spin();
        around_tiny_calls();
    } else if (!strcmp(scene, "tail")) {
        tail_caller();
    } else if (!strcmp(scene, "recurse")) {
        sink = recurse(199);
    } else if (!strcmp(scene, "jump")) {
        if (!setjmp(escape))
            maybe_jump(number);
    } else if (!strcmp(scene, "handle")) {
        sink = handle((int)number, number % 2 ? "/odd" : "/even", 2.5, 200, number == count - 1,
                      RED, INT64_MIN, -7);
    } else if (!strcmp(scene, "serve")) {
        short_spin();
        usleep(1000);
    }
    sink++;
}

int main(int word_count, char **words)
{
    const char *scene = word_count > 1 ? words[1] : "";
    count = word_count > 2 ? atol(words[2]) : 0;
    if (!strcmp(scene, "serve")) {
        printf("%d\n", getpid());
        fflush(stdout);
    }
    if (!strcmp(scene, "tiny")) {
        call_tiny(NULL);
    } else if (!strcmp(scene, "threads") || !strcmp(scene, "die")) {
        run_threads(*scene == 't' ? call_tiny : die_inside);
    } else if (!strcmp(scene, "coroutines")) {
        run_coroutines();
    } else if (!strcmp(scene, "fork")) {
        bool is_parent = call_fork();
        call_tiny(NULL);
        if (is_parent && wait(NULL) > 0)
            call_exec(words[0]);
    } else {
        for (long i = 0; i < count; i++)
            one_round(scene, i);
    }
    return 0;
}
