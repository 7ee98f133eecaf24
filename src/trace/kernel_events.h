// The kernel's events that readers interpret. docs/kernel-events.md lists them all.
//
// These names and values are stored in traces.
#pragma once

#define KERNEL_PROVIDER "kernel"
// Its events are named for system calls, and have their arguments, `result` and `duration_ns`.
#define SYSCALL_PROVIDER "syscall"

#define EVENT_SWITCH_IN "switch_in"
#define EVENT_SWITCH_OUT "switch_out"     // state
#define EVENT_WAKEUP "wakeup"             // waker, waker_kind, waker_tid; of the woken thread
#define EVENT_THREAD_STATE "thread_state" // state, kernel_function; as a recording found it
#define EVENT_SYSCALL_EXIT "syscall_exit" // name, number, result, duration_ns

#define STATE_READY "ready"     // Running, or waiting only for a CPU.
#define STATE_BLOCKED "blocked" // One of the following, but it is not known which.
#define STATE_SLEEPING "sleeping"
#define STATE_UNINTERRUPTIBLE "uninterruptible"
#define STATE_STOPPED "stopped"
#define STATE_IDLE "idle" // A kernel thread without work.
#define STATE_EXITED "exited"

#define WAKER_THREAD "thread"
#define WAKER_TIMER "timer"
#define WAKER_INTERRUPT "interrupt"

// Lists the CPUs whose switches were recorded, if not all were.
#define PROPERTY_SWITCH_CPUS "switch_cpus"
