// What the oldest supported headers lack: those of glibc 2.34 and of Linux 5.14.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

// PERF_FORMAT_LOST, of Linux 6.0.
#define READ_FORMAT_LOST (1U << 4)

static inline int sys_pidfd_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

static inline int sys_fsopen(const char *filesystem, unsigned flags)
{
    return (int)syscall(SYS_fsopen, filesystem, flags);
}

// For a command that has no key or value.
static inline int sys_fsconfig(int context_fd, unsigned command)
{
    return (int)syscall(SYS_fsconfig, context_fd, command, NULL, NULL, 0);
}

static inline int sys_fsmount(int context_fd, unsigned flags, unsigned attributes)
{
    return (int)syscall(SYS_fsmount, context_fd, flags, attributes);
}
