#include "cli/recorder.h"

#include <errno.h>
#include <malloc.h>

#include "cli/messages.h"
#include "cli/outcome.h"
#include "cli/status_line.h"
#include "cli/triggers/foreground.h"
#include "import/symbolize/symbolize.h"
#include "os/file.h"
#include "trace_file/input_file.h"
#include "trace_writer/circular/narrow.h"

#define OWN_MAPPING_SIZE (128 * KIB)
// What a trace will take is known only by writing it, so each try leaves out this much more.
#define NARROWING_FRACTION 5

struct error *recorder_init(struct recorder *recorder, const struct record_options *options, int fd)
{
    *recorder = (struct recorder){options, fd};
    watcher_init(&recorder->watcher, &options->triggers, &options->plan);
    TRY(symbol_search_create(&options->symbols, &recorder->search));
    if (!options->circular_size)
        return trace_writer_create(fd, options->plan.max_size, &recorder->writer);
    // Left to itself, malloc moves large blocks to the heap, which then creeps as they come and go.
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
    recorder->circular = circular_create(options->circular_size);
    recorder->writer = circular_create_writer(recorder->circular);
    return NULL;
}

void recorder_deinit(struct recorder *recorder)
{
    recording_destroyp(&recorder->recording);
    watcher_deinit(&recorder->watcher);
    trace_writer_destroyp(&recorder->writer);
    circular_destroyp(&recorder->circular);
    symbol_search_destroyp(&recorder->search);
    *recorder = (struct recorder){0};
}

struct error *recorder_start(struct recorder *recorder, struct signals *signals)
{
    return recording_create(&recorder->options->plan, signals, recorder->search, recorder->writer,
                            recorder->circular, watcher_watches(&recorder->watcher),
                            &recorder->recording);
}

struct totals recorder_totals(const struct recorder *recorder)
{
    struct totals totals = recording_totals(recorder->recording);
    if (recorder->circular) {
        totals.trace_size = circular_held_size(recorder->circular);
        totals.overwritten_ns =
            minimum(circular_overwritten_ns(recorder->circular), totals.elapsed_ns);
    }
    return totals;
}

static struct binary *recorded_binary(void *recording, uint64_t module)
{
    return recording_binary(recording, module);
}

static bool can_be_read_back(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

// The samples are on disk by now, so nothing that happens here can cost them.
static void add_details(const struct recorder *recorder, int fd, struct trace_writer *writer)
{
    const struct record_options *options = recorder->options;
    // Gigabytes of events without stacks are not read back for nothing.
    if (trace_writer_failure(writer) || !trace_writer_has_frames(writer) || !can_be_read_back(fd))
        return;
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    struct error *err = trace_reader_create(fd, "the trace", &reader);
    lseek(fd, 0, SEEK_END);
    if (err) {
        say_warning("no source lines were added: %s", err->message);
        error_destroy(err);
        return;
    }
    bool frugal = !options->symbols.directories.count && !options->symbols.use_debuginfod;
    struct symbolize_request request = {recorder->search, options->embed_source, frugal,
                                        .recorded_binary = recorded_binary,
                                        .context = recorder->recording};
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    symbolize_append(reader, writer, &request, &outcome);
}

static int complete_file(struct recorder *recorder, struct totals *totals)
{
    add_details(recorder, recorder->fd, recorder->writer);
    trace_writer_seal(recorder->writer);
    totals->trace_size = trace_writer_size(recorder->writer);
    trace_writer_correct_totals(recorder->writer, totals);
    return trace_writer_failure(recorder->writer);
}

// The file may be growing, at the hands of a process that shares our position in it.
static bool read_chunk_at(int fd, uint64_t offset, struct chunk_header *header,
                          struct buffer *stored)
{
    if (!file_read_at(fd, offset, header, sizeof(*header)) ||
        header->checksum != header_checksum(header) || header->stored_size > CHUNK_MAX_SIZE)
        return false;
    vector_reserve(stored, header->stored_size);
    return file_read_at(fd, offset + sizeof(*header), stored->items, header->stored_size);
}

static struct error *copy_flushed_chunks(const struct recorder *recorder,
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
        if (!read_chunk_at(recorder->fd, offset, &header, &stored))
            return error_failure("something else has changed the session's file; stop the "
                                 "session, and kerntide info shows what is left");
        trace_writer_copy_chunk(writer, &header, stored.items);
    }
    return NULL;
}

static struct error *write_copy(struct recorder *recorder, int fd, enum end_reason reason,
                                struct totals *totals, struct trace_writer **ret)
{
    TRY(trace_writer_create(fd, 0, ret));
    struct trace_writer *writer = *ret;
    if (recorder->circular)
        *totals = circular_write(recorder->circular, *totals, writer);
    else
        TRY(copy_flushed_chunks(recorder, writer));
    struct trace_end end = recording_end(recorder->recording);
    end.time_ns = totals->elapsed_ns;
    end.reason = reason;
    trace_writer_end(writer, end);
    add_details(recorder, fd, writer);
    trace_writer_seal(writer);
    totals->trace_size = trace_writer_size(writer);
    return NULL;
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

struct error *recorder_write_copy(struct recorder *recorder, int fd, enum end_reason reason,
                                  struct totals *totals, int *ret_failure)
{
    const struct totals whole = *totals;
    *ret_failure = 0;
    for (uint64_t room = UINT64_MAX;; *totals = whole) {
        CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
        TRY(write_copy(recorder, fd, reason, totals, &writer));
        *ret_failure = *ret_failure ?: trace_writer_failure(writer);
        if (!recorder->circular)
            return *ret_failure ? explain_incomplete_copy(*ret_failure) : NULL;
        if (trace_writer_room(writer) == UINT64_MAX)
            return NULL;
        room = minimum(room, trace_writer_room(writer));
        if (!narrow_further(recorder->circular, &room) || ftruncate(fd, 0) < 0 ||
            lseek(fd, 0, SEEK_SET) < 0)
            return explain_incomplete_copy(*ret_failure);
    }
}

static struct error *write_circular(struct recorder *recorder, struct output_file *file,
                                    struct totals *totals, int *ret_failure)
{
    TRY(recorder_write_copy(recorder, file->fd, recording_end(recorder->recording).reason, totals,
                            ret_failure));
    return output_file_publish(file);
}

struct error *recorder_finish(struct recorder *recorder, struct output_file *file,
                              struct totals *ret_totals, int *ret_failure)
{
    *ret_totals = recorder_totals(recorder);
    *ret_failure = recorder->circular ? 0 : complete_file(recorder, ret_totals);
    struct error *err =
        recorder->circular ? write_circular(recorder, file, ret_totals, ret_failure) : NULL;
    return err ? error_context(err, "%s", file->path) : NULL;
}

struct error *restore_trace(struct output_file *file)
{
    bool was_gone;
    TRY(output_file_restore(file, &was_gone));
    if (was_gone)
        say_warning("%s was removed, moved or replaced during the recording, and has been put "
                    "back; what had taken its name, if anything, is %s.old",
                    file->path, file->path);
    return NULL;
}

static void record_until_done(const struct recorder *recorder)
{
    struct status_line line = {0};
    while (recording_continue(recorder->recording))
        if (!recorder->options->quiet)
            status_line_update(&line, recorder_totals(recorder));
    status_line_clear(&line);
    recording_stop(recorder->recording);
}

struct error *run_recorder(const struct record_options *options, struct output_file *file,
                           struct signals *signals, enum recorder_sequel sequel,
                           struct recorder_result *ret)
{
    CLEANUP(recorder_deinit) struct recorder recorder = {0};
    TRY(recorder_init(&recorder, options, file->fd));
    CLEANUP(foreground_saves_deinit) struct foreground_saves saves = FOREGROUND_SAVES_NONE;
    bool has_conditions = options->triggers.conditions.count;
    if (has_conditions)
        TRY(foreground_saves_init(&saves, &recorder, signals, file->path));
    TRY(recorder_start(&recorder, signals));
    if (!recorder.circular)
        TRY(output_file_publish(file));

    if (has_conditions)
        foreground_saves_record(&saves);
    else
        record_until_done(&recorder);
    // The signal that ended the recording may have come twice. Only a later one cuts this short.
    signals_read(signals);
    if (options->symbols.use_debuginfod && !options->quiet)
        say("asking debuginfod for symbols; Ctrl-C skips that");
    struct totals totals;
    int failure;
    struct error *err = recorder_finish(&recorder, file, &totals, &failure);
    ret->status = recording_wait(recorder.recording);
    ret->end = recording_end(recorder.recording);
    TRY(err ?: restore_trace(file));
    if (sequel != RECORDER_THEN_REPORTS && failure != TRACE_FILE_CHANGED) {
        vector_for_each (note, recording_notes(recorder.recording))
            say_warning("%s", *note);
        say_losses(totals, failure && !recorder.circular);
        if (!options->quiet && options->repeat)
            say_figures(file->path, totals);
        else if (!options->quiet)
            say_outcome(file->path, totals);
    }
    return explain_shortfall(file->path, totals, failure);
}
