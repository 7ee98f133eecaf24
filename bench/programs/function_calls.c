// function_calls NAME NANOSECONDS CALLS THREADS: calls a function that takes that long, and prints
// the nanoseconds that went by for each call. For x86-64.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define FUNCTION(name, code)                                                                       \
    ".globl " name "\n.type " name ",@function\n.p2align 4\n" name ":\n.cfi_startproc\n" code      \
    "ret\n.cfi_endproc\n.size " name ",.-" name "\n"
#define PUSH "push %rbx\n.cfi_adjust_cfa_offset 8\n"
#define POP "pop %rbx\n.cfi_adjust_cfa_offset -8\n"
#define LEA "lea 1(%rdi), %rax\n"
#define WORK "test %rdi, %rdi\njz 1f\ncall spin\n1:\n"

// The kernel emulates a push at a probe, and single-steps a lea.
// clang-format off
__asm__(".text\n"
        FUNCTION("push_first", PUSH LEA WORK POP)
        FUNCTION("lea_first", LEA PUSH WORK POP)
        FUNCTION("lea_alone", LEA)
        ".macro many\n" FUNCTION("many_\\@", PUSH LEA POP) ".endm\n"
        ".rept 1000\nmany\n.endr\n");
// clang-format on

static void (*function)(long);
static long length_ns, calls;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((used)) static void spin(long ns)
{
    for (long end = now_ns() + ns; now_ns() < end;)
        ;
}

static void *call(void *unused)
{
    for (long i = 0; i < calls; i++)
        function(length_ns);
    return unused;
}

int main(int count, char **arguments)
{
    if (count != 5)
        return 0;
    function = (void (*)(long))dlsym(RTLD_DEFAULT, arguments[1]);
    length_ns = atol(arguments[2]);
    calls = atol(arguments[3]);
    pthread_t second;
    int has_second = atoi(arguments[4]) > 1 && !pthread_create(&second, NULL, call, NULL);
    long start_ns = now_ns();
    call(NULL);
    printf("each_ns %f\n", (double)(now_ns() - start_ns) / (double)calls);
    return has_second ? pthread_join(second, NULL) : 0;
}
