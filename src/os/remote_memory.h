// The memory of another process.
#pragma once

#include <stdint.h>
#include <sys/uio.h>

// Copies up to `size` bytes from `address`, stopping at the first page that cannot be read. Returns
// the number of bytes copied. `tid` may be any thread of the process.
static inline size_t remote_memory_read(pid_t tid, uint64_t address, void *out, size_t size)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process.
    struct iovec local = {out, size}, remote = {(void *)address, size};
    ssize_t copied = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    return copied < 0 ? 0 : (size_t)copied;
}
