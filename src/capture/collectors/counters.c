// Performance counters. Reading /proc can take longer than a ring takes to fill, so a thread of
// their own reads them, and leaves rows for the draining thread to pass on.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/counter_watch.h"
#include "counters/requested.h"
#include "os/cadence.h"
#include "os/clock.h"
#include "os/file.h"
#include "trace/counter_rows.h"

// A last reading over less than this would be mostly the rounding of the kernel's clock ticks.
#define MIN_LAST_SPAN_NS (100 * NS_PER_MS)
#define MESSAGE_VALUES ((size_t)4096)

struct batch {
    struct text_vector paths; // The query's paths for the next ids.
    VECTOR(struct trace_counter_value) values;
    struct text_vector warnings;
    struct watched_readings watched;
    struct arena arena;
};

struct counters {
    // The reading thread owns these while it runs.
    struct requested_counters requested;
    struct counter_watch *watch;
    struct cadence cadence;
    uint64_t last_ns;
    struct id_vector ids; // The trace's id for each of the query's counters.
    uint32_t id_count;

    pthread_t thread;
    bool is_running;
    int start_fd, stop_fd;
    pthread_mutex_t lock;
    struct batch ready;

    struct sender *sender;
    uint32_t written_ids;
};

static void batch_deinit(struct batch *batch)
{
    vector_deinit(&batch->paths);
    vector_deinit(&batch->values);
    vector_deinit(&batch->warnings);
    vector_deinit(&batch->watched);
    arena_deinit(&batch->arena);
}

static void keep_warnings(struct batch *batch, const struct counter_collection *collection)
{
    vector_for_each (warning, &collection->warnings)
        vector_push(&batch->warnings, arena_copy_text(&batch->arena, *warning));
}

static void take_reading(struct counters *counters, bool is_last)
{
    const struct counter_collection *collection =
        requested_counters_collect(&counters->requested, is_last);
    uint64_t span_ns = collection->time_ns - counters->last_ns;
    uint64_t time_ns = collection->time_ns - counters->cadence.start_ns;
    counters->last_ns = collection->time_ns;
    // This runs outside the lock, as the draining thread must not wait for a thread of lower
    // priority.
    AUTO_VECTOR struct watched_readings watched = {0};
    if (counters->watch)
        counter_watch_pick(counters->watch, collection, time_ns, &watched);

    pthread_mutex_lock(&counters->lock);
    struct batch *batch = &counters->ready;
    vector_for_each (reading, &watched)
        vector_push(&batch->watched, *reading);
    keep_warnings(batch, collection);
    vector_for_each (reading, &collection->readings) {
        unsigned *id = vector_slot(&counters->ids, reading->counter->id);
        if (!*id) {
            *id = ++counters->id_count;
            vector_push(&batch->paths, reading->counter->path);
        }
        vector_push(&batch->values, counter_value_row(time_ns, span_ns, *id,
                                                      reading->has_value ? reading->value : NAN));
        vector_last(&batch->values)->observations = reading->observations;
    }
    pthread_mutex_unlock(&counters->lock);
}

// Returns false if the thread is told to stop first.
static bool wait_for_tick(const struct counters *counters)
{
    struct pollfd stop = {counters->stop_fd, POLLIN};
    for (;;) {
        uint64_t now_ns = clock_now_ns();
        struct timespec timeout = cadence_wait(&counters->cadence, now_ns);
        if (ppoll(&stop, 1, &timeout, NULL) > 0)
            return false;
        if (now_ns >= cadence_next_ns(&counters->cadence))
            return true;
    }
}

static void *read_on_the_beat(void *argument)
{
    struct counters *counters = argument;
    eventfd_t word;
    eventfd_read(counters->start_fd, &word);
    while (wait_for_tick(counters)) {
        take_reading(counters, false);
        cadence_advance(&counters->cadence, counters->last_ns);
    }
    return NULL;
}

// Rates need a reading to start from.
static void survey_counters(void *state)
{
    struct counters *counters = state;
    const struct counter_collection *collection =
        requested_counters_collect(&counters->requested, false);
    counters->last_ns = collection->time_ns;
    keep_warnings(&counters->ready, collection);
}

static void start_counters(void *state)
{
    struct counters *counters = state;
    counters->cadence.start_ns = counters->sender->start_ns;
    eventfd_write(counters->start_fd, 1);
}

static void pass_on(void *state)
{
    struct counters *counters = state;
    pthread_mutex_lock(&counters->lock);
    CLEANUP(batch_deinit) struct batch batch = counters->ready;
    counters->ready = (struct batch){0};
    pthread_mutex_unlock(&counters->lock);

    vector_for_each (reading, &batch.watched)
        counters->watch->see(counters->watch->context, counters->sender, reading);
    vector_for_each (warning, &batch.warnings)
        send_note(counters->sender, "%s", *warning);
    vector_for_each (path, &batch.paths)
        send_row(counters->sender, TRACE_COUNTERS,
                 (union trace_row){.counter = {++counters->written_ids, *path}});
    for (size_t first = 0; first < batch.values.count; first += MESSAGE_VALUES) {
        size_t count = minimum(batch.values.count - first, MESSAGE_VALUES);
        size_t size = count * vector_item_size(&batch.values);
        struct counter_values_message *message =
            send_message(counters->sender, (struct message){.kind = MESSAGE_COUNTER_VALUES},
                         sizeof(*message) + size);
        message->count = count;
        memcpy(message->rows, batch.values.items + first, size);
    }
}

static void end_thread(struct counters *counters)
{
    if (!counters->is_running)
        return;
    eventfd_write(counters->stop_fd, 1);
    eventfd_write(counters->start_fd, 1);
    pthread_join(counters->thread, NULL);
    counters->is_running = false;
}

static void note_shortfalls(struct counters *counters)
{
    for (size_t i = 0; i < counters->requested.each.count; i++)
        send_refusal(counters->sender, requested_counters_check(&counters->requested, i),
                     "never matched");
    uint64_t missed = counters->cadence.missed;
    if (missed)
        send_note(counters->sender,
                  "%s reading%s of the counters could not be taken in time, so the next covered "
                  "longer; give a longer --counter-interval, or fewer counters",
                  format_count(missed).text, plural(missed));
}

static void stop_counters(void *state)
{
    struct counters *counters = state;
    end_thread(counters);
    uint64_t least_ns = minimum(counters->cadence.interval_ns / 2, MIN_LAST_SPAN_NS);
    if (!counters->cadence.tick || clock_now_ns() - counters->last_ns >= least_ns)
        take_reading(counters, true);
    pass_on(counters);
    note_shortfalls(counters);
}

static void close_counters(void *state)
{
    struct counters *counters = state;
    end_thread(counters);
    cleanup_descriptor(&counters->start_fd);
    cleanup_descriptor(&counters->stop_fd);
    pthread_mutex_destroy(&counters->lock);
    batch_deinit(&counters->ready);
    vector_deinit(&counters->ids);
    requested_counters_deinit(&counters->requested);
}

// The thread is made here, so that it does not inherit the draining thread's priority.
struct error *counters_open(struct collectors *collectors, const struct plan *plan,
                            struct sender *sender, struct counter_watch *watch)
{
    struct counters *counters = collectors_add(
        collectors, struct counters, .survey = survey_counters, .start = start_counters,
        .watch = pass_on, .drain = pass_on, .stop = stop_counters, .close = close_counters);
    counters->sender = sender;
    pthread_mutex_init(&counters->lock, NULL);
    counters->watch = watch;
    counters->cadence.interval_ns = plan->counter_interval_ns;
    counters->start_fd = eventfd(0, EFD_CLOEXEC);
    counters->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (counters->start_fd < 0 || counters->stop_fd < 0)
        return error_system(errno, "cannot start reading counters");
    // The query does not forget, so that its paths can wait in a batch.
    TRY(requested_counters_init(&counters->requested, &plan->counters.paths, NULL));
    // A command's own counters cannot be there yet.
    if (plan->strict && !plan->command) {
        requested_counters_collect(&counters->requested, false);
        TRY(sender_fall_back(sender, counter_query_check(counters->requested.query), ""));
    }
    int failure = pthread_create(&counters->thread, NULL, read_on_the_beat, counters);
    if (failure)
        return error_system(failure, "cannot start a thread");
    pthread_setname_np(counters->thread, "counters");
    counters->is_running = true;
    return NULL;
}
