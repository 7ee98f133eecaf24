// Runs a plan.
//
// The calling thread drains the kernel's rings into a queue, in order of time, and does nothing
// slow. A second thread takes from the queue, unwinds, and writes the trace:
//
//     rings --merge--> queue --resolver--> trace_writer
//
// On a large machine each has help: see drainers.h and resolve/unwinders.h.
#pragma once

#include "base/totals.h"
#include "binary/binary.h"
#include "capture/target/signals.h"
#include "plan/plan.h"
#include "trace_writer/circular/circular.h"

struct recording;
struct sender;

// Who is shown what is recorded, as it comes. Each may be NULL.
struct watches {
    struct event_watch *events;
    struct counter_watch *counters;
    struct probe_watch *calls;
};

// Starts recording, and runs the plan's command. The arguments must outlive the recording, and
// `writer` is the recording's alone until it has stopped. `circular` is where its rows go, or NULL.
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
// Once it is time to stop. If `recording_continue` did not say so, the reason is END_STOPPED.
struct trace_end recording_end(const struct recording *recording);
// What the user should know of how it went.
const struct text_vector *recording_notes(const struct recording *recording);
// After stopping: the binary that was opened for a module of the trace, or NULL.
struct binary *recording_binary(const struct recording *recording, uint64_t module);
// The same by a key of `struct module_keys`.
struct binary *recording_binary_with_key(const struct recording *recording, uint64_t key);

// For steering it between two calls of `recording_continue`.

// Makes that return early when `fd` is readable, which it must be whenever a signal is waiting.
void recording_wake_on(struct recording *recording, int fd);
// Has it flush a little less often, and lets each step last up to the next flush, but not past
// `time_ns`. At a low rate, waking up is most of the recorder's work. A ring that fills up still
// wakes it.
void recording_rest_until(struct recording *recording, uint64_t time_ns);
// Whether to flush ten times a second, for someone who is watching, instead of twice.
void recording_flush_often(struct recording *recording, bool often);
// Drains everything up to now, and has the resolver flush it.
void recording_flush(struct recording *recording);
// Has the resolver call `function` once it has handled all that has been drained.
void recording_call_resolver(struct recording *recording, void (*function)(void *context),
                             void *context);
// For adding marks and other messages of its own.
struct sender *recording_sender(struct recording *recording);
const char *recording_target_description(const struct recording *recording);
// As fork() does. The child has the usual priority, and is not taken for a part of the command. It
// is reaped as the recording goes on, and `recording_wait` waits for it.
pid_t recording_fork(struct recording *recording);
// For when it no longer goes on.
void recording_reap_children(struct recording *recording);
