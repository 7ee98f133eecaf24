#include "session/periods.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "os/clock.h"
#include "os/file.h"
#include "rotation/pruning.h"
#include "session/finished_period.h"
#include "session/recorder.h"

// How late a row may arrive and still go to the period that covers its time.
#define SETTLING_NS (300 * NS_PER_MS)
// The resolver usually closes a settled period within this time, so that the child can start.
#define HANDING_OVER_NS (150 * NS_PER_MS)
// With more periods waiting than this, the older ones get no lines, so that finishing catches up.
#define MAX_PERIODS_WITH_DETAILS 4

// Leaves room for a period that is twice the size of the last.
static uint64_t prune(const struct recorder *recorder, uint64_t last_size, uint64_t spared_unix_ns)
{
    const struct rotation_options *rotation = &recorder->options.rotation;
    uint64_t size = rotation->keep_size - minimum(2 * last_size, rotation->keep_size / 2);
    return prune_periods(recorder->options.path, rotation->session,
                         rotation->keep_size ? size : UINT64_MAX, spared_unix_ns);
}

void periods_init(struct recorder *recorder)
{
    const struct recorder_options *options = &recorder->options;
    recorder->periods =
        (struct periods){rotator_create(options->path, options->rotation.session,
                                        recorder->circular, recorder->writer),
                         .next_seam_ns = options->rotation.period_ns, .is_settled = true,
                         .report_fd = -1, .created_unix_ns = clock_read_ns(CLOCK_REALTIME)};
}

void periods_start(struct recorder *recorder)
{
    recorder->periods.past_size = prune(recorder, 0, recorder->periods.created_unix_ns);
}

void periods_deinit(struct periods *periods)
{
    if (!periods->rotator)
        return;
    rotator_destroy(periods->rotator);
    written_periods_deinit(&periods->waiting);
    written_periods_deinit(&periods->finishing);
    cleanup_descriptor(&periods->report_fd);
}

// Returns the total size of the folder's files afterwards.
static uint64_t finish_all(const struct recorder *recorder, const struct written_periods *written)
{
    uint64_t size = recorder->periods.past_size;
    vector_for_each (period, written) {
        bool with_details = vector_last(written) - period < MAX_PERIODS_WITH_DETAILS;
        uint64_t finished_size = period->size;
        struct error *err = finish_period(recorder, period, with_details, &finished_size);
        if (err)
            recorder->options.warn("%s has no source lines: %s", period->path, err->message);
        error_destroy(err);
        size = size - minimum(size, period->size) + finished_size;
    }
    if (!recorder->options.rotation.keep_size || !written->count)
        return size;
    const struct written_period *last = vector_last(written);
    return prune(recorder, recorder->has_stopped ? 0 : last->size, last->start_unix_ns);
}

static struct error *finish_in_child(struct recorder *recorder, struct save *save)
{
    uint64_t size = finish_all(recorder, &recorder->periods.finishing);
    send(save->owner_fd, &size, sizeof(size), MSG_NOSIGNAL);
    return NULL;
}

// The parent detects a failure when the socket closes without a report.
static void ignore_outcome(const struct save *save, struct error *err)
{
    error_destroy(err);
}

static void start_finishing(struct recorder *recorder)
{
    struct periods *periods = &recorder->periods;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    periods->report_fd = ends[0];
    periods->finishing = periods->waiting;
    periods->waiting = (struct written_periods){0};
    saves_add(recorder, (struct save){-1, ends[1], ignore_outcome, .write = finish_in_child});
}

static uint64_t size_of(const struct written_periods *written, size_t first)
{
    uint64_t size = 0;
    for (size_t i = first; i < written->count; i++)
        size += written->items[i].size;
    return size;
}

static void collect(struct recorder *recorder, int flags)
{
    struct periods *periods = &recorder->periods;
    size_t known = periods->waiting.count;
    rotator_take_written(periods->rotator, &periods->waiting);
    periods->past_size += size_of(&periods->waiting, known);
    if (periods->report_fd < 0)
        return;
    uint64_t size;
    ssize_t received = TEMP_FAILURE_RETRY(recv(periods->report_fd, &size, sizeof(size), flags));
    if (received < 0 && errno == EAGAIN)
        return;
    if (received == sizeof(size)) {
        periods->past_size = size + size_of(&periods->waiting, 0);
    } else {
        const struct written_period *last = vector_last(&periods->finishing);
        recorder->options.warn("%s may lack its source lines, as the process that was adding them "
                               "died or could not start; see whether memory ran out",
                               last->path);
        periods->past_size = prune(recorder, last->size, last->start_unix_ns);
    }
    written_periods_deinit(&periods->finishing);
    cleanup_descriptor(&periods->report_fd);
}

struct seam {
    struct rotator *rotator;
    uint64_t time_ns, unix_ns;
};

static void rotate(void *context)
{
    AUTO_FREE struct seam *seam = context;
    rotator_rotate(seam->rotator, seam->time_ns, seam->unix_ns);
}

static void settle(void *rotator)
{
    rotator_settle(rotator);
}

// Flushes first, so that the readings of CPU time and of probes end with the period.
static void start_period(struct recorder *recorder)
{
    struct periods *periods = &recorder->periods;
    recording_flush(recorder->recording);
    struct seam *seam = allocate(1, sizeof(*seam));
    periods->last_seam_ns = sender_now_ns(recording_sender(recorder->recording));
    *seam = (struct seam){periods->rotator, periods->last_seam_ns, clock_read_ns(CLOCK_REALTIME)};
    recording_call_resolver(recorder->recording, rotate, seam);
    periods->is_settled = false;
    // If a period ended early, or late as the recorder was suspended, the next has its full length.
    uint64_t period_ns = recorder->options.rotation.period_ns;
    bool is_on_time = periods->last_seam_ns - periods->next_seam_ns < MIN_PERIOD_NS / 2;
    periods->next_seam_ns =
        (is_on_time ? periods->next_seam_ns : periods->last_seam_ns) + period_ns;
}

// Old files are deleted only between periods, so a period that outgrows its room ends early.
static bool needs_early_seam(const struct recorder *recorder)
{
    const struct periods *periods = &recorder->periods;
    struct rotator_status status = rotator_status(periods->rotator);
    uint64_t keep_size = recorder->options.rotation.keep_size;
    bool is_pruned = !periods->waiting.count && !periods->finishing.count;
    return status.wants_a_seam ||
           (keep_size && (status.period_size > keep_size / 2 ||
                          (is_pruned && periods->past_size + status.period_size > keep_size)));
}

void periods_advance(struct recorder *recorder)
{
    struct periods *periods = &recorder->periods;
    uint64_t now_ns = sender_now_ns(recording_sender(recorder->recording));
    if (!periods->is_settled && now_ns >= periods->last_seam_ns + SETTLING_NS) {
        recording_flush(recorder->recording);
        recording_call_resolver(recorder->recording, settle, periods->rotator);
        periods->is_settled = true;
    }
    collect(recorder, MSG_DONTWAIT);
    if (periods->waiting.count && !periods->finishing.count)
        start_finishing(recorder);
    if (now_ns >= periods->next_seam_ns ||
        (now_ns >= periods->last_seam_ns + MIN_PERIOD_NS && needs_early_seam(recorder)))
        start_period(recorder);
    bool is_idle = periods->is_settled && !recorder->options.triggers->conditions.count &&
                   now_ns > periods->last_seam_ns + SETTLING_NS + HANDING_OVER_NS;
    recording_rest_until(recorder->recording, is_idle ? periods->next_seam_ns : 0);
}

void periods_finish(struct recorder *recorder, bool discards_last)
{
    struct periods *periods = &recorder->periods;
    collect(recorder, 0);
    if (discards_last && periods->waiting.count)
        remove_period(vector_last(&periods->waiting));
    periods->past_size = finish_all(recorder, &periods->waiting);
    written_periods_deinit(&periods->waiting);
}

void periods_correct_totals(const struct periods *periods, struct totals *totals)
{
    struct rotator_status status = rotator_status(periods->rotator);
    totals->trace_size = periods->past_size + status.period_size;
    totals->samples -= minimum(totals->samples, status.lost_samples);
    totals->events -= minimum(totals->events, status.lost_events);
    totals->lost_samples += status.lost_samples;
    totals->lost_events += status.lost_events;
}

int periods_failure(const struct periods *periods, bool with_past)
{
    struct rotator_status status = rotator_status(periods->rotator);
    return status.failure ?: with_past ? status.loss_failure : 0;
}
