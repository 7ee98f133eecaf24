// Runs a plan.
//
// The calling thread drains the kernel's rings into a queue, in time order, and does nothing slow.
// A second thread, the resolver, takes from the queue, unwinds, and writes the trace:
//
//     rings --merge--> queue --resolver--> trace_writer
//
// On a large machine both have worker threads: see drainers.h and resolve/unwinders.h.
#pragma once

#include "base/totals.h"
#include "binary/binary.h"
#include "capture/target/signals.h"
#include "plan/plan.h"
#include "trace_writer/circular/circular.h"

struct recording;
struct sender;

// Observers of the data as it is recorded. Each may be NULL.
struct watches {
    struct event_watch *events;
    struct counter_watch *counters;
    struct probe_watch *calls;
};

// Starts recording, and runs the plan's command. The arguments must outlive the recording, and
// nothing else may use `writer` until it has stopped. `circular` is the writer's ring, or NULL.
MUST_CHECK struct error *recording_create(const struct plan *plan, struct signals *signals,
                                          struct symbol_search *search, struct trace_writer *writer,
                                          struct circular *circular, struct watches watches,
                                          struct recording **ret);
void recording_destroy(struct recording *recording);
DEFINE_DESTROYP(recording)

// Records for about a tenth of a second. False once it is time to stop.
bool recording_continue(struct recording *recording);
// Writes out everything, with the end of the recording but not the index. A command that is still
// running is asked to end. The process has a single thread again afterwards.
void recording_stop(struct recording *recording);
// Waits for a command to end. Returns its exit status as a shell would, or 0 if there is none.
int recording_wait(struct recording *recording);

struct totals recording_totals(const struct recording *recording);
// The end row. Its reason is END_STOPPED unless `recording_continue` returned false.
struct trace_end recording_end(const struct recording *recording);
// The warnings about the recording, for the user.
const struct text_vector *recording_notes(const struct recording *recording);
// After stopping: the binary that was opened for a module of the trace, or NULL.
struct binary *recording_binary(const struct recording *recording, uint64_t module);
// `recording_binary`, by a key from `struct module_keys`.
struct binary *recording_binary_with_key(const struct recording *recording, uint64_t key);

// The functions below are called between two calls of `recording_continue`.

// Makes `recording_continue` return early when `fd` is readable. `fd` must be readable whenever a
// signal is pending.
void recording_wake_on(struct recording *recording, int fd);
// Until `time_ns`, flushes a little less often and lets each step last until the next flush. At a
// low rate, waking up is most of the recorder's work. A ring that fills up still wakes it.
void recording_rest_until(struct recording *recording, uint64_t time_ns);
// Whether to flush ten times a second, for someone who is watching, instead of twice.
void recording_flush_often(struct recording *recording, bool often);
// Drains everything up to now, and has the resolver flush it.
void recording_flush(struct recording *recording);
// Has the resolver call `function` once it has handled all that has been drained.
void recording_call_resolver(struct recording *recording, void (*function)(void *context),
                             void *context);
// The sender, for adding marks and the caller's other messages.
struct sender *recording_sender(struct recording *recording);
const char *recording_target_description(const struct recording *recording);
// Forks, and returns as fork() does. The child has normal priority, and does not count as part of
// the command. `recording_reap_children` reaps it, and `recording_wait` waits for it.
pid_t recording_fork(struct recording *recording);
// Reaps the children of `recording_fork` that have exited, without waiting.
void recording_reap_children(struct recording *recording);
