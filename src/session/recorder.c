#include "session/recorder.h"

#include <errno.h>
#include <malloc.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "os/file.h"
#include "session/details.h"
#include "trace_writer/circular/narrow.h"

#define OWN_MAPPING_SIZE (128 * KIB)
// A trace's size is known only once it is written, so each retry is smaller by 1 / this value.
#define NARROWING_FRACTION 5
// A rotated recording has a ring too, for clients that ask for its latest seconds.
#define ROTATION_RING_SIZE (16 * MIB)

struct error *recorder_init(struct recorder *recorder, struct recorder_options given,
                            struct signals *signals, int fd)
{
    *recorder = (struct recorder){given, signals, fd, .wake_fd = epoll_create1(EPOLL_CLOEXEC),
                                  .saves.held_fd = eventfd(0, EFD_CLOEXEC)};
    sem_init(&recorder->saves.released, 0, 0);
    struct epoll_event readable = {EPOLLIN};
    if (recorder->wake_fd < 0 || recorder->saves.held_fd < 0 ||
        epoll_ctl(recorder->wake_fd, EPOLL_CTL_ADD, signals->fd, &readable) < 0 ||
        epoll_ctl(recorder->wake_fd, EPOLL_CTL_ADD, recorder->saves.held_fd, &readable) < 0)
        return error_system(errno, "cannot wait for signals and saves");
    const struct recorder_options *options = &recorder->options;
    watcher_init(&recorder->watcher, options->triggers, options->plan);
    TRY(autosave_init(recorder));
    TRY(symbol_search_create(options->symbols, &recorder->search));
    if (!options->circular_size && !options->rotation.period_ns)
        return trace_writer_create(fd, options->plan->max_size, &recorder->writer);
    // By default malloc moves large blocks to the heap, which then grows through fragmentation.
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
    recorder->circular = options->circular_size
                             ? circular_create(options->circular_size, options->held_ns)
                             : circular_create(ROTATION_RING_SIZE, NS_PER_SECOND);
    recorder->writer = circular_create_writer(recorder->circular);
    if (options->rotation.period_ns)
        periods_init(recorder);
    return NULL;
}

void recorder_deinit(struct recorder *recorder)
{
    if (!recorder->options.plan)
        return;
    recording_destroyp(&recorder->recording);
    watcher_deinit(&recorder->watcher);
    periods_deinit(&recorder->periods);
    trace_writer_destroyp(&recorder->writer);
    circular_destroyp(&recorder->circular);
    symbol_search_destroyp(&recorder->search);
    autosave_deinit(&recorder->autosave);
    vector_deinit(&recorder->saves.waiting);
    cleanup_descriptor(&recorder->saves.held_fd);
    cleanup_descriptor(&recorder->wake_fd);
}

struct error *recorder_start(struct recorder *recorder, struct output_file *file)
{
    TRY(recording_create(recorder->options.plan, recorder->signals, recorder->search,
                         recorder->writer, recorder->circular, watcher_watches(&recorder->watcher),
                         &recorder->recording));
    recording_wake_on(recorder->recording, recorder->wake_fd);
    if (recorder_rotates(recorder))
        periods_start(recorder);
    return recorder->circular ? NULL : output_file_publish(file);
}

bool recorder_continue(struct recorder *recorder, bool is_followed)
{
    saves_advance(recorder, 0);
    if (recorder_rotates(recorder))
        periods_advance(recorder);
    recording_flush_often(recorder->recording, is_followed || recorder->autosave.is_waiting);
    return recording_continue(recorder->recording);
}

void recorder_stop(struct recorder *recorder)
{
    while (recorder->saves.waiting.count)
        saves_advance(recorder, -1);
    recording_stop(recorder->recording);
    recorder->has_stopped = true;
    watcher_warn_of_unmet(&recorder->watcher, recorder->options.warn);
}

void recorder_warn_of_notes(const struct recorder *recorder)
{
    vector_for_each (note, recording_notes(recorder->recording))
        recorder->options.warn("%s", *note);
}

struct totals recorder_totals(const struct recorder *recorder)
{
    struct totals totals = recording_totals(recorder->recording);
    if (recorder_rotates(recorder)) {
        periods_correct_totals(&recorder->periods, &totals);
    } else if (recorder->circular) {
        totals.trace_size = circular_held_size(recorder->circular);
        totals.overwritten_ns =
            minimum(circular_overwritten_ns(recorder->circular), totals.elapsed_ns);
    }
    return totals;
}

// Reads at an offset, since the recorder may be appending through the same file position.
static bool read_header_at(int fd, uint64_t offset, struct chunk_header *header)
{
    return file_read_at(fd, offset, header, sizeof(*header)) &&
           header->checksum == header_checksum(header) && header->stored_size <= CHUNK_MAX_SIZE;
}

static bool read_stored_at(int fd, uint64_t offset, const struct chunk_header *header,
                           struct buffer *stored)
{
    vector_reserve(stored, header->stored_size);
    return file_read_at(fd, offset + sizeof(*header), stored->items, header->stored_size);
}

// Samples from before `from_ns` are left out.
static struct error *copy_flushed_chunks(const struct recorder *recorder, uint64_t from_ns,
                                         struct trace_writer *writer)
{
    if (trace_writer_failure(recorder->writer))
        return error_failure("the session can write no more, and is ending; try again");
    if (!can_be_read_back(recorder->fd))
        return error_failure("the session records to a pipe or a device, which cannot be read "
                             "back; start it with -o FILE, or with --circular");
    AUTO_VECTOR struct buffer stored = {0};
    struct chunk_header header;
    for (uint64_t offset = sizeof(struct file_header); offset < trace_writer_size(recorder->writer);
         offset += sizeof(header) + header.stored_size) {
        bool is_intact = read_header_at(recorder->fd, offset, &header);
        if (is_intact && header.table == TRACE_SAMPLES && header.last_ns < from_ns)
            continue;
        if (!is_intact || !read_stored_at(recorder->fd, offset, &header, &stored))
            return error_failure("something else has changed the session's file; stop the "
                                 "session, and kerntide info shows what is left");
        trace_writer_copy_chunk(writer, &header, stored.items);
    }
    return NULL;
}

// Copies the end of a file through a ring, since `circular_write` can start a trace partway.
static struct error *copy_latest_part(const struct recorder *recorder, struct save *save,
                                      struct trace_writer *writer)
{
    CLEANUP(circular_destroyp) struct circular *circular = circular_create(UINT64_MAX, 0);
    circular_select(circular, save->extent.from_ns);
    CLEANUP(trace_writer_destroyp) struct trace_writer *filler = circular_create_writer(circular);
    TRY(copy_flushed_chunks(recorder, save->extent.from_ns, filler));
    save->totals = circular_write(circular, save->totals, writer);
    return NULL;
}

static struct error *write_copy(struct recorder *recorder, struct save *save,
                                struct trace_writer **ret)
{
    TRY(trace_writer_create(save->fd, 0, ret));
    struct trace_writer *writer = *ret;
    if (save->extent.names_only)
        trace_writer_compress_lightly(writer);
    if (recorder->circular) {
        circular_select(recorder->circular, save->extent.from_ns);
        save->totals = circular_write(recorder->circular, save->totals, writer);
    } else if (save->extent.from_ns) {
        TRY(copy_latest_part(recorder, save, writer));
    } else {
        TRY(copy_flushed_chunks(recorder, 0, writer));
    }
    struct trace_end end = recording_end(recorder->recording);
    end.time_ns = save->totals.elapsed_ns;
    end.reason = save->reason;
    trace_writer_end(writer, end);
    if (!save->extent.names_only)
        add_details(recorder, NULL, save->fd, writer);
    trace_writer_seal(writer);
    save->totals.trace_size = trace_writer_size(writer);
    return NULL;
}

const char *write_failure_remedy(int failure)
{
    return failure == EFBIG ? "raise ulimit -f, or record to another disk with -o"
                            : "free some space, or record to another disk with -o";
}

static struct error *explain_incomplete_copy(int failure)
{
    return error_advice(error_system(failure, "cannot write all of the trace"), "%s",
                        write_failure_remedy(failure));
}

static bool narrow_further(struct circular *circular, uint64_t *room)
{
    do
        *room -= minimum(*room / NARROWING_FRACTION + 1, *room);
    while (*room && !circular_narrow_to_size(circular, *room));
    return *room;
}

struct error *recorder_write_copy(struct recorder *recorder, struct save *save)
{
    const struct totals whole = save->totals;
    save->write_failure = 0;
    for (uint64_t room = UINT64_MAX;; save->totals = whole) {
        CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
        TRY(write_copy(recorder, save, &writer));
        save->write_failure = save->write_failure ?: trace_writer_failure(writer);
        if (!recorder->circular)
            return save->write_failure ? explain_incomplete_copy(save->write_failure) : NULL;
        if (trace_writer_room(writer) == UINT64_MAX)
            return NULL;
        room = minimum(room, trace_writer_room(writer));
        if (!narrow_further(recorder->circular, &room) || ftruncate(save->fd, 0) < 0 ||
            lseek(save->fd, 0, SEEK_SET) < 0)
            return explain_incomplete_copy(save->write_failure);
    }
}

struct error *recorder_finish(struct recorder *recorder, struct output_file *file,
                              struct totals *ret_totals, int *ret_failure)
{
    // The stop signal may have come twice. Drain it, so that only a new signal interrupts this.
    signals_read(recorder->signals);
    if (recorder_rotates(recorder))
        periods_finish(recorder, false);
    *ret_totals = recorder_totals(recorder);
    if (recorder_rotates(recorder)) {
        *ret_failure = periods_failure(&recorder->periods, true);
        return NULL;
    }
    if (!recorder->circular) {
        add_details(recorder, NULL, recorder->fd, recorder->writer);
        trace_writer_seal(recorder->writer);
        ret_totals->trace_size = trace_writer_size(recorder->writer);
        trace_writer_correct_totals(recorder->writer, ret_totals);
        *ret_failure = trace_writer_failure(recorder->writer);
        return NULL;
    }
    struct save save = {file->fd, .totals = *ret_totals,
                        .reason = recording_end(recorder->recording).reason};
    struct error *err = recorder_write_copy(recorder, &save) ?: output_file_publish(file);
    *ret_totals = save.totals;
    *ret_failure = save.write_failure;
    return err ? error_context(err, "%s", file->path) : NULL;
}

struct error *recorder_restore_file(const struct recorder *recorder, struct output_file *file)
{
    bool was_gone;
    TRY(output_file_restore(file, &was_gone));
    if (was_gone)
        recorder->options.warn(
            "%s was removed, moved or replaced during the recording, and has been put "
            "back; what had taken its name, if anything, is %s.old",
            file->path, file->path);
    return NULL;
}
