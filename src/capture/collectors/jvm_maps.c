// Makes each JVM of the target write its perf map repeatedly, as the map has only the code of that
// moment and a JVM may exit at any time. The resolver reads the maps as it reads any other.
//
// A request waits for the JVM, so all are made by a thread of their own.
#include <pthread.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/task_table.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/linux_abi.h"
#include "system/jvm_attach.h"
#include "trace/runtimes.h"

// The time between requests is this fraction of the time since the JVM was found, within limits.
#define AGE_FRACTION 8
#define MIN_INTERVAL_NS (100 * NS_PER_MS)
#define MAX_INTERVAL_NS (10 * NS_PER_SECOND)
// A JVM installs no code while it writes, so it is left alone for this many times as long.
#define REST_FACTOR 10

struct watched_jvm {
    struct jvm jvm;
    uint64_t found_ns, due_ns; // On CLOCK_MONOTONIC, as the condition's waits are.
    bool has_answered, is_done;
};

struct jvm_maps {
    struct sender *sender;
    pthread_t thread;
    bool has_thread, found_any;

    pthread_mutex_t lock; // Guards the members below.
    pthread_cond_t changed;
    VECTOR(struct watched_jvm *) jvms; // Only the requesting thread changes or frees an element.
    VECTOR(char *) notes;
    size_t unasked;
    bool is_stopping;
};

static uint64_t now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static void forget(struct watched_jvm *watched)
{
    close(watched->jvm.pidfd);
    free(watched);
}

// The lock is held, except during the request.
static void ask(struct jvm_maps *maps, struct watched_jvm *watched)
{
    bool is_last = maps->is_stopping;
    pthread_mutex_unlock(&maps->lock);
    uint64_t start_ns = now_ns();
    enum jvm_outcome outcome;
    struct error *err = jvm_request_perf_map(&watched->jvm, &outcome);
    uint64_t end_ns = now_ns();
    uint64_t interval_ns = minimum((end_ns - watched->found_ns) / AGE_FRACTION, MAX_INTERVAL_NS);
    // The first request takes longer, as the JVM has to start listening.
    if (watched->has_answered)
        interval_ns = maximum(interval_ns, (end_ns - start_ns) * REST_FACTOR);
    watched->due_ns = end_ns + maximum(interval_ns, MIN_INTERVAL_NS);
    watched->has_answered |= !err && outcome == JVM_WROTE_MAP;
    if (!err && is_last && outcome == JVM_NOT_READY && !watched->has_answered)
        err = error_failure("it was stopped or still starting, or is not HotSpot from Java 17 or "
                            "later, so it was not signalled");
    pthread_mutex_lock(&maps->lock);
    watched->is_done = err || is_last || outcome == JVM_GONE;
    if (err)
        vector_push(&maps->notes,
                    text_format("the JVM with pid %d gave no %sperf map: %s", watched->jvm.pid,
                                watched->has_answered ? "further " : "", err->message));
    error_destroy(err);
}

static void *run(void *context)
{
    struct jvm_maps *maps = context;
    pthread_mutex_lock(&maps->lock);
    while (maps->jvms.count || !maps->is_stopping) {
        struct watched_jvm *next = NULL;
        vector_for_each (watched, &maps->jvms)
            next = !next || (*watched)->due_ns < next->due_ns ? *watched : next;
        if (next && (maps->is_stopping || next->due_ns <= now_ns())) {
            bool is_first = !next->due_ns;
            ask(maps, next);
            maps->unasked -= is_first;
            vector_retain(watched, &maps->jvms, !(*watched)->is_done || (forget(*watched), false));
            pthread_cond_broadcast(&maps->changed);
            continue;
        }
        uint64_t due_ns = next ? next->due_ns : now_ns() + MAX_INTERVAL_NS;
        struct timespec due = timespec_from_ns(due_ns);
        pthread_cond_clockwait(&maps->changed, &maps->lock, CLOCK_MONOTONIC, &due);
    }
    pthread_mutex_unlock(&maps->lock);
    return NULL;
}

static void notice_jvm(void *context, const struct task_change *change)
{
    struct jvm_maps *maps = context;
    if (change->kind != TASK_MAPPED || !maps->has_thread ||
        runtime_of_file(change->mapping->path) != RUNTIME_JVM)
        return;
    pid_t pid = (pid_t)change->origin.pid;
    AUTO_CLOSE int pidfd = sys_pidfd_open(pid);
    maps->found_any = true;
    pthread_mutex_lock(&maps->lock);
    bool is_new = pidfd >= 0;
    vector_for_each (watched, &maps->jvms)
        is_new &= (*watched)->jvm.pid != pid;
    if (is_new) {
        struct watched_jvm *watched = allocate(1, sizeof(*watched));
        *watched = (struct watched_jvm){{pid, take_descriptor(&pidfd)}, now_ns()};
        vector_push(&maps->jvms, watched);
        maps->unasked++;
        pthread_cond_broadcast(&maps->changed);
    }
    pthread_mutex_unlock(&maps->lock);
}

// A map from long ago would give the first samples wrong names.
static void await_first_maps(void *state)
{
    struct jvm_maps *maps = state;
    pthread_mutex_lock(&maps->lock);
    while (maps->unasked)
        pthread_cond_wait(&maps->changed, &maps->lock);
    pthread_mutex_unlock(&maps->lock);
}

static void send_notes(void *state)
{
    struct jvm_maps *maps = state;
    pthread_mutex_lock(&maps->lock);
    vector_for_each (note, &maps->notes) {
        send_note(maps->sender, "%s", *note);
        free(*note);
    }
    vector_deinit(&maps->notes);
    pthread_mutex_unlock(&maps->lock);
}

// Each JVM is asked once more.
static void end_thread(struct jvm_maps *maps)
{
    if (!maps->has_thread)
        return;
    pthread_mutex_lock(&maps->lock);
    maps->is_stopping = true;
    pthread_cond_broadcast(&maps->changed);
    pthread_mutex_unlock(&maps->lock);
    pthread_join(maps->thread, NULL);
    maps->has_thread = false;
}

static void stop_maps(void *state)
{
    struct jvm_maps *maps = state;
    end_thread(maps);
    send_notes(maps);
    if (!maps->found_any)
        send_note(maps->sender, "--jvm-map did nothing, as no recorded process had a JVM");
}

static void close_maps(void *state)
{
    struct jvm_maps *maps = state;
    end_thread(maps);
    vector_for_each (note, &maps->notes)
        free(*note);
    vector_deinit(&maps->notes);
    vector_deinit(&maps->jvms);
}

struct error *jvm_maps_open(struct collectors *collectors, struct sender *sender,
                            struct task_table *tasks)
{
    struct jvm_maps *maps =
        collectors_add(collectors, struct jvm_maps, .survey = await_first_maps, .drain = send_notes,
                       .stop = stop_maps, .close = close_maps);
    *maps = (struct jvm_maps){sender, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    int failure = pthread_create(&maps->thread, NULL, run, maps);
    if (failure)
        return error_system(failure, "cannot start a thread");
    maps->has_thread = true;
    pthread_setname_np(maps->thread, "jvm-maps");
    vector_push(&tasks->observers, {notice_jvm, maps});
    return NULL;
}
