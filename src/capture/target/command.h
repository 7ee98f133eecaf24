// The life of a command that we started: held before exec, released, reaped, and if need be ended.
//
// Whatever ends a recording early ends the command and its descendants too. Descendants whose
// parent dies first become our children, which is how they are found. Our other children are never
// counted, waited for or signalled.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/vector.h"
#include "capture/target/signals.h"

#define COMMAND_MAX_VARIABLE_SIZE (64 << 10)

// A zeroed command was never started.
struct command {
    const char *name;
    pid_t pid;
    int socket; // Releases the child, and brings back when it started, or why it could not.
    bool exited;
    int wait_status;
    uint64_t user_ns, kernel_ns; // The CPU time of every process reaped so far.
    uint64_t ready_ns;           // How long its main thread waited for a CPU, once it has exited.
    uint64_t ready_before_ns;    // Its waits before the exec, which that leaves out.
    // On the clock: its exec, when it was last seen running and first seen to have exited, and when
    // the kernel last reported the exit of one of its threads.
    uint64_t exec_ns, seen_running_ns, seen_exited_ns, thread_exit_ns;
    int ending_signal; // The first signal sent to end it, or 0.
    struct id_vector signalled;
    struct id_vector inherited; // Our earlier children, such as the tee of `> >(tee log)`.
    // Children that the owner forks later, or NULL. Reaping removes them.
    struct id_vector *workers;
    char *variable; // NAME=VALUE to add to its environment when it is released, or NULL.
};

// Forks a child that waits to be released. Call it while there is a single thread. `user` is whom
// it is to run as, or NULL.
MUST_CHECK struct error *command_init(struct command *command, char **arguments, const char *user,
                                      const struct signals *signals);
// Ends whatever is still running.
void command_deinit(struct command *command);

MUST_CHECK struct error *command_release(struct command *command);
// Collects the processes that have ended. Returns whether any of the command's are still running.
bool command_reap(struct command *command);
// Appends the command's processes that are our children: the command itself, and its orphans.
void command_list_children(const struct command *command, struct id_vector *ret);

// These two narrow down when the command exited. command_check_exit reaps nothing.
void command_check_exit(struct command *command);
void command_note_thread_exit(struct command *command, pid_t pid, uint64_t clock_ns);
// From its exec to its exit, once it has exited.
uint64_t command_elapsed_ns(const struct command *command);

// `already_sent` says that the terminal has delivered the signal.
void command_ask_to_end(struct command *command, int signal_number, bool already_sent);
// Waits until all the command's processes have ended, with SIGTERM and then SIGKILL for what
// lingers. Returns whether that took SIGKILL.
bool command_wait_until_ended(struct command *command, struct signals *signals);
// Returns the status as a shell gives it. Being ended `at_limit`, a limit that the user set, is not
// a failure.
int command_exit_status(const struct command *command, bool at_limit);
