#include "capture/resolve/stack_holes.h"

#include <fcntl.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#define LONGEST_COPY (64 * KIB)

void stack_holes_fill(struct stack_holes *holes, uint32_t tid, struct stack_copy stack,
                      process_address missed)
{
    if (missed - stack.start >= LONGEST_COPY)
        return;
    uint64_t page_size = (uint64_t)getpagesize();
    process_address start = (stack.start + stack.bytes.size) & -page_size;
    __auto_type slot = &holes->tried[(tid + start / page_size) % STACK_HOLE_SLOTS];
    if (slot->tid == tid && slot->start == start)
        return;
    slot->tid = tid;
    slot->start = start;

    // Unlike process_vm_readv, /proc/PID/mem fails instead of waiting for a userfaultfd.
    AUTO_FREE char *path = text_format("/proc/%u/mem", tid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char byte;
    for (process_address page = start; fd >= 0 && page <= missed; page += page_size)
        if (pread(fd, &byte, 1, (off_t)page) != 1)
            return;
}
