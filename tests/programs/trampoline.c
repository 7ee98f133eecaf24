// Calls through generated stubs that keep no frame pointer, as python -X perf does.
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

#ifndef FRAME
#define FRAME 8
#endif

#ifdef __aarch64__
// stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret
static const unsigned stub[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
// sub rsp, FRAME; call rdi; add rsp, FRAME; ret
static const unsigned char stub[] = {0x48, 0x83, 0xec, FRAME, 0xff, 0xd7,
                                     0x48, 0x83, 0xc4, FRAME, 0xc3};
#endif

static void (*through_stub)(void (*)(void));

DISTINCT void inner(void)
{
    SPIN(100);
}

DISTINCT void outer(void)
{
    through_stub(inner);
}

int main(void)
{
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, stub, sizeof(stub));
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + sizeof(stub));
    through_stub = (void (*)(void (*)(void)))code;
    through_stub(outer);
}
