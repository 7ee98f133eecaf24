// stack_shapes SHAPE main|thread [MS]: works in `bottom`, on a stack that is hard to copy.
// With SHAPE "calls", it makes system calls, signals and page faults from two callers by turns, at
// one depth.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")
#define CALLS 1000
#define PAGE_STRIDE 65536L
#define SIDE_STACK_SIZE (512 << 10)

static long bottom_ms = 150;
static volatile char *pages;

DISTINCT void bottom(void)
{
    SPIN(bottom_ms);
}

// NOLINTNEXTLINE(misc-no-recursion)
DISTINCT void descend(int levels)
{
    char frame[1024];
    memset(frame, 1, sizeof(frame));
    if (levels > 1)
        descend(levels - 1);
    else
        bottom();
    KEEP(frame);
}

DISTINCT void below_hole(void)
{
    char untouched[3 << 20];
    KEEP(untouched);
    bottom();
    KEEP(untouched);
}

DISTINCT void between_holes(void)
{
    char untouched[1 << 20];
    KEEP(untouched);
    below_hole();
    KEEP(untouched);
}

DISTINCT void handler(int signal)
{
    bottom();
    KEEP(&signal);
}

DISTINCT void interrupted(void)
{
    stack_t side = {.ss_sp = malloc(SIDE_STACK_SIZE), .ss_size = SIDE_STACK_SIZE};
    sigaltstack(&side, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    KEEP(&side);
}

DISTINCT void coroutine(void)
{
    bottom_ms = 1000;
    descend(200);
    KEEP(&bottom_ms);
}

DISTINCT void run_coroutine(void)
{
    static char stack[SIDE_STACK_SIZE];
    ucontext_t own, other;
    getcontext(&other);
    other.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    other.uc_link = &own;
    makecontext(&other, coroutine, 0);
    swapcontext(&own, &other);
}

#ifdef __x86_64__
// Keeps its caller's stack pointer just below its own, as hand-written ciphers do.
void in_red_zone(long turns);
__asm__(".globl in_red_zone; .type in_red_zone, @function; in_red_zone: .cfi_startproc\n"
        "mov %rsp, %rax; .cfi_def_cfa_register rax\n"
        "sub $256, %rsp; and $-64, %rsp; mov %rax, -8(%rsp)\n"
        ".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n" // CFA = *(rsp - 8) + 8
        "1: dec %rdi; jnz 1b\n"
        "mov -8(%rsp), %rsp; .cfi_def_cfa rsp, 8; ret\n"
        ".cfi_endproc; .size in_red_zone, . - in_red_zone");
#else
DISTINCT void in_red_zone(long turns)
{
    __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc");
}
#endif

DISTINCT void call(long number)
{
    lseek(-1, number, SEEK_SET);
    kill(getpid(), SIGURG);
    (void)pages[number * PAGE_STRIDE];
    KEEP(&number);
}

DISTINCT void even(long number)
{
    call(number);
    KEEP(0);
}

DISTINCT void odd(long number)
{
    call(number);
    KEEP(0);
}

DISTINCT void *run(void *shape)
{
    if (!strcmp(shape, "deep") || !strcmp(shape, "too_deep"))
        descend(strcmp(shape, "deep") ? 1500 : 1024);
    if (!strcmp(shape, "hole"))
        below_hole();
    if (!strcmp(shape, "holes"))
        between_holes();
    if (!strcmp(shape, "signal"))
        interrupted();
    if (!strcmp(shape, "coroutine"))
        run_coroutine();
    if (!strcmp(shape, "red_zone"))
        FOR_CPU_MS(bottom_ms) in_red_zone(1000000);
    for (long number = 0; !strcmp(shape, "calls") && number < CALLS; number++)
        (number % 2 ? odd : even)(number);
    KEEP(shape);
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    bottom_ms = count > 3 ? atol(arguments[3]) : bottom_ms;
    // A huge page would fill what is to stay untouched.
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    pages = mmap(NULL, CALLS * PAGE_STRIDE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strcmp(arguments[2], "thread") != 0)
        return run(arguments[1]) != NULL;
    pthread_create(&thread, NULL, run, arguments[1]);
    return pthread_join(thread, NULL);
}
