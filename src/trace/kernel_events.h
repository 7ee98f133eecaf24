// The kernel's events that readers interpret. docs/kernel-events.md lists them all.
//
// These names and values are stored in traces.
#pragma once

#include <stdint.h>

#define KERNEL_PROVIDER "kernel"
// This provider's events are named after system calls, and have the call's arguments, `result` and
// `duration_ns`.
#define SYSCALL_PROVIDER "syscall"

#define EVENT_SWITCH_IN "switch_in"
#define EVENT_SWITCH_OUT "switch_out"     // state
#define EVENT_WAKEUP "wakeup"             // waker, waker_kind, waker_tid; of the woken thread
#define EVENT_THREAD_STATE "thread_state" // state, kernel_function; as a recording found it
#define EVENT_WAIT_ON "wait_on"           // kind, name, address, id; before the switch
#define EVENT_LOCK_WAIT "lock_wait" // wait_on's, holder_tid, duration_ns; as the lock is taken
#define EVENT_SYSCALL_EXIT "syscall_exit" // name, number, result, duration_ns

// A second field of a switch out, where the kernel itself says why the thread waits.
#define FIELD_WAIT_REASON "reason"

#define STATE_READY "ready"     // Running, or waiting only for a CPU.
#define STATE_BLOCKED "blocked" // One of the states below, but it is not known which.
#define STATE_SLEEPING "sleeping"
#define STATE_UNINTERRUPTIBLE "uninterruptible"
#define STATE_STOPPED "stopped"
#define STATE_IDLE "idle" // A kernel thread without work.
#define STATE_EXITED "exited"

#define WAKER_THREAD "thread"
#define WAKER_TIMER "timer"
#define WAKER_INTERRUPT "interrupt"

// The kinds of thing that a thread blocks on. The first four and the kernel's locks have an id.
#define OBJECT_FUTEX "futex"
#define OBJECT_HELD_FUTEX "held futex" // The futex word marks a mutex with waiters.
#define OBJECT_ZERO_FUTEX "zero futex" // The futex word is 0, as a semaphore's is.
#define OBJECT_SEMAPHORE "semaphore"   // System V's. A POSIX one is a futex.
#define OBJECT_KERNEL_LOCK "kernel "   // How the kind of each of the kernel's locks starts.
#define OBJECT_FILE "file"
#define OBJECT_DEVICE "device"
#define OBJECT_FIFO "fifo"
#define OBJECT_SOCKET "socket"
// These bits of a lock's id come from its address. The other bits are the same for all addresses in
// one 8-byte word.
#define LOCK_ID_PLACE UINT64_C(7)
// The kinds of thing that keep a ready thread off a CPU.
#define OBJECT_PROCESS "process" // A process that is not recorded.
#define OBJECT_CGROUP "cgroup"

// The pid of the command, in a recording of the whole system.
#define PROPERTY_COMMAND_PID "command_pid"
// Lists the CPUs whose switches were recorded, if not all were.
#define PROPERTY_SWITCH_CPUS "switch_cpus"
