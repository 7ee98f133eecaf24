// roots KIND: works on a stack whose first frame has no CFI to say that it is the first.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

static _Alignas(16) void *stack[8192];

DISTINCT void work(void)
{
    SPIN(100);
}

DISTINCT void *thread(void *unused)
{
    work();
    return NULL;
}

DISTINCT void coroutine(void)
{
    work();
    _Exit(0);
}

DISTINCT void handler(int signal_number)
{
    work();
}

DISTINCT void informed_handler(int signal_number, siginfo_t *information, void *context)
{
    work();
}

DISTINCT void interrupted(struct sigaction action)
{
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

DISTINCT void sleeps(void)
{
    for (int i = 0; i < 30; i++)
        usleep(1000);
}

DISTINCT void calls_kernel(void)
{
    FOR_CPU_MS(150)
    {
        for (int i = 0; i < 1000; i++)
            getppid();
    }
}

#ifdef __x86_64__
// `start_on` changes stacks as a coroutine library does. `pushes_unannounced` has CFI that takes
// the last of its pushes for its return address.
_Noreturn void start_on(void **top, void (*entry)(void), void (*argument)(void));
void ends_coroutine(void), calls_argument(void), pushes_unannounced(void *last, void (*)(void));
void spins_with_stale_cfi(void), says_it_is_root(void);
__asm__(".text\n"
        "start_on: mov %rdi, %rsp; mov %rdx, %r12; xor %ebp, %ebp; jmp *%rsi\n"
        "ends_coroutine: xor %edi, %edi; call _exit@PLT; hlt\n"
        "says_it_is_root: .cfi_startproc; .cfi_undefined rip; jmp *%r12; .cfi_endproc\n"
        "calls_argument: call *%r12; ud2\n"
        "pushes_unannounced: .cfi_startproc; push %rbp; push %rbp; push %rdi; xor %ebp, %ebp\n"
        "call *%rsi; pop %rdi; pop %rbp; pop %rbp; ret; .cfi_endproc\n"
        "spins_with_stale_cfi: .cfi_startproc; push $1; mov $100000, %ecx\n"
        "1: dec %ecx; jnz 1b; pop %rcx; ret; .cfi_endproc\n"
        ".size spins_with_stale_cfi, . - spins_with_stale_cfi\n");

DISTINCT void calls_stale(void)
{
    FOR_CPU_MS(100)
    {
        spins_with_stale_cfi();
    }
}

static void run_assembly(const char *kind)
{
    void **top = stack + sizeof(stack) / sizeof(*stack) - 2;
    if (strcmp(kind, "planted") == 0)
        top[-1] = ends_coroutine;
    else if (strcmp(kind, "marked") == 0)
        top[-1] = says_it_is_root;
    if (top[-1] || strcmp(kind, "null") == 0)
        start_on(top - 1, coroutine, NULL);
    else if (strcmp(kind, "trampoline") == 0)
        start_on(top, calls_argument, coroutine);
    else if (strcmp(kind, "false-null") == 0)
        pushes_unannounced(NULL, work);
    else if (strcmp(kind, "false-planted") == 0)
        pushes_unannounced(ends_coroutine, work);
    else if (strcmp(kind, "stale") == 0)
        calls_stale();
}
#endif

#ifdef __GLIBC__
DISTINCT void resumed(void)
{
    SPIN(100);
}

DISTINCT void returning_coroutine(void)
{
    SPIN(250);
}

// The coroutine's stack lies within this frame, with a part of the frame above it.
DISTINCT void lends_stack(void)
{
    struct {
        char stack[16384];
        ucontext_t own, other;
    } frame;
    memset(&frame, 0, sizeof(frame));
    getcontext(&frame.other);
    frame.other.uc_stack = (stack_t){.ss_sp = frame.stack, .ss_size = sizeof(frame.stack)};
    frame.other.uc_link = &frame.own;
    makecontext(&frame.other, returning_coroutine, 0);
    swapcontext(&frame.own, &frame.other);
    resumed();
}

DISTINCT void *lending_thread(void *unused)
{
    lends_stack();
    return NULL;
}
#endif

int main(int count, char **arguments)
{
    const char *kind = arguments[1];
    if (strcmp(kind, "main") == 0) {
        work();
    } else if (strcmp(kind, "thread") == 0) {
        pthread_t id;
        pthread_create(&id, NULL, thread, NULL);
        pthread_join(id, NULL);
    } else if (strcmp(kind, "signal") == 0) {
        interrupted((struct sigaction){.sa_handler = handler});
    } else if (strcmp(kind, "siginfo") == 0) {
        interrupted((struct sigaction){.sa_sigaction = informed_handler, .sa_flags = SA_SIGINFO});
    } else if (strcmp(kind, "sleep") == 0) {
        sleeps();
    } else if (strcmp(kind, "kernel") == 0) {
        calls_kernel();
    }
#ifdef __GLIBC__
    if (strcmp(kind, "context") == 0) {
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
        makecontext(&context, coroutine, 0);
        setcontext(&context);
    } else if (strcmp(kind, "lent") == 0) {
        pthread_t id;
        pthread_create(&id, NULL, lending_thread, NULL);
        pthread_join(id, NULL);
    }
#endif
#ifdef __x86_64__
    run_assembly(kind);
#endif
    return 0;
}
