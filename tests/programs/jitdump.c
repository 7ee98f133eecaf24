// jitdump [cycles] [buffered] [cfi] [damaged] [repeated] [held]: generates code that is replaced
// and moves, and logs it in jit-PID.dump in the working folder. Each function of it has a caller of
// its own.
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

#include "spin.h"

enum {
    LOAD = 0,
    MOVE = 1,
    LINES = 2,
    UNWINDING = 4,
};

#define LOOP_OFFSET 4
// sub rsp, 24; 1: dec rdi; jnz 1b; add rsp, 24; ret
static const uint8_t plain[] = {0x48, 0x83, 0xec, 24,   0x48, 0xff, 0xcf,
                                0x75, 0xfb, 0x48, 0x83, 0xc4, 24,   0xc3};
// The same with lea rax, [rip + 2]; jmp rax after the loop, which hides the way to its return.
static const uint8_t opaque[] = {0x48, 0x83, 0xec, 24,   0x48, 0xff, 0xcf, 0x75,
                                 0xfb, 0x48, 0x8d, 0x05, 2,    0,    0,    0,
                                 0xff, 0xe0, 0x48, 0x83, 0xc4, 24,   0xc3};

static char **options;
static FILE *dump;

static int has(const char *option)
{
    for (char **word = options; *word; word++)
        if (strcmp(*word, option) == 0)
            return 1;
    return 0;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return has("cycles") ? __rdtsc() : time.tv_sec * 1000000000ULL + time.tv_nsec;
}

#define PUT(type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, dump)

static void begin(uint32_t type, size_t size)
{
    PUT(uint32_t, type, 16 + size);
    PUT(uint64_t, now());
}

static void log_lines(uint8_t *code, uint32_t line)
{
    static const char file[] = "/scripts/shop.toy";
    begin(LINES, 16 + 2 * (16 + sizeof(file)));
    PUT(uint64_t, (uintptr_t)code, 2);
    for (int i = 0; i < 2; i++) {
        PUT(uint64_t, (uintptr_t)code + i * LOOP_OFFSET);
        PUT(uint32_t, line + i, 0);
        fwrite(file, sizeof(file), 1, dump);
    }
}

// An .eh_frame that is reckoned to follow the code, and an empty header for it.
static void log_unwinding(void)
{
    begin(UNWINDING, 24 + 60);
    PUT(uint64_t, 60, 4, 0);
    PUT(uint32_t, 20, 0);
    PUT(uint8_t, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0);
    PUT(int32_t, 24, 28, -24 - 32, sizeof(opaque));
    PUT(uint8_t, 0, 0x40 + LOOP_OFFSET, 0x0e, 32, 0x40 + 18, 0x0e, 8, 0, 0, 0, 0, 0);
    PUT(uint32_t, 0, 0xffffff01);
}

static void load(uint8_t *code, uint64_t index, const char *name)
{
    size_t size = has("cfi") ? sizeof(opaque) : sizeof(plain);
    memcpy(code, has("cfi") ? opaque : plain, size);
    log_lines(code, 10 * index);
    if (has("cfi"))
        log_unwinding();
    begin(LOAD, 40 + strlen(name) + 1 + size);
    PUT(uint32_t, getpid(), getpid());
    PUT(uint64_t, (uintptr_t)code, (uintptr_t)code, size, index);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(code, size, 1, dump);
}

static void move(uint8_t *from, uint8_t *to, uint64_t index)
{
    memcpy(to, from, sizeof(opaque));
    begin(MOVE, 48);
    PUT(uint32_t, getpid(), getpid());
    PUT(uint64_t, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, sizeof(plain), index);
}

#define CALLER(name)                                                                               \
    DISTINCT void name(void *code)                                                                 \
    {                                                                                              \
        if (!has("buffered"))                                                                      \
            fflush(dump);                                                                          \
        FOR_CPU_MS(60)                                                                             \
        {                                                                                          \
            ((void (*)(long))code)(100000);                                                        \
        }                                                                                          \
        usleep(has("buffered") ? 50000 : 2000);                                                    \
    }

CALLER(run_first)
CALLER(run_second)
CALLER(run_moved)
CALLER(run_third)

int main(int count, char **arguments)
{
    options = arguments + 1;
    char path[64];
    snprintf(path, sizeof(path), "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return 1;
    PUT(uint32_t, 0x4a695444, 1, 40, EM_X86_64, 0, getpid());
    PUT(uint64_t, now(), has("cycles"));
    uint8_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    load(code, 1, "first");
    run_first(code);
    if (has("damaged"))
        PUT(uint32_t, LOAD, 3, 0, 0);
    // The end of the last record, as from a child that was forked with that still in the buffer.
    if (has("repeated")) {
        fwrite("first", sizeof("first"), 1, dump);
        fwrite(plain, sizeof(plain), 1, dump);
    }
    load(code, 2, "second");
    run_second(code);
    move(code, code + 256, 2);
    load(code, 3, "third");
    run_moved(code + 256);
    run_third(code);
    // Its log is written only after the recording, by a child that waits for standard input to end.
    if (has("held") && fork())
        _exit(0);
    if (has("held"))
        getchar();
    return 0;
}
