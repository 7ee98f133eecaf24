#include "cli/folder_reader.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/messages.h"
#include "os/file.h"
#include "os/temporary_file.h"
#include "rotation/folder.h"
#include "session/client.h"
#include "trace_file/input_file.h"

// Periods that take more than this on the disk are joined in a compressed file, and not in memory.
#define MAX_SIZE_IN_MEMORY (32 * MIB)

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct error *join_in_memory(struct period_folder *folder,
                                    const struct folder_request *request, struct trace_reader **ret)
{
    AUTO_VECTOR struct buffer bytes = {0};
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = trace_writer_create_plain(&bytes);
    TRY(period_folder_join(folder, request, writer, &(struct totals){0}));
    *ret = trace_reader_take_plain(&bytes);
    return NULL;
}

static struct error *join_in_file(struct period_folder *folder,
                                  const struct folder_request *request, struct trace_reader **ret)
{
    AUTO_CLOSE int fd = temporary_file_open();
    if (fd < 0)
        return temporary_file_failure(errno);
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
    TRY(trace_writer_create(fd, 0, &writer));
    struct error *err = period_folder_join(folder, request, writer, &(struct totals){0});
    if (err && trace_writer_failure(writer))
        return error_advice(err,
                            "choose less with --from and --to, or set TMPDIR to a larger disk");
    return err ?: trace_reader_create(fd, folder->path, ret);
}

static struct error *join(const char *path, struct folder_reading reading, const char *session,
                          struct trace_reader **ret)
{
    CLEANUP(period_folder_deinit) struct period_folder folder = {0};
    const struct filter *filter = reading.filter;
    bool needs_more =
        !reading.is_about_samples || (filter && (filter->within.count || filter->source));
    struct error *err =
        period_folder_init(&folder, path, (struct folder_choice){session, filter, needs_more});
    if (err && err->number == ENODATA && !session)
        return error_advice(err,
                            "name a trace in that directory, or if perf record --threads made it, "
                            "join its parts with: perf inject -i %s -o joined.data",
                            path);
    TRY(err);
    struct folder_request request = {reading.names_only, session ? add_missing_details : NULL};
    bool fits = folder.size <= MAX_SIZE_IN_MEMORY && !reading.needs_stored_chunks;
    TRY((fits ? join_in_memory : join_in_file)(&folder, &request, ret));
    trace_reader_state_size(*ret, folder.size);
    return NULL;
}

struct error *open_folder(const char *path, struct folder_reading reading,
                          struct trace_reader **ret)
{
    return join(path, reading, NULL, ret);
}

struct error *open_session(const char *name, struct folder_reading reading,
                           struct trace_reader **ret)
{
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, name));
    const struct session_record *record = &session.record;
    if (session_rotates(&session)) {
        TRY(session_flush(&session));
        if (record->write_failure)
            say_warning("this lacks what session %s could not write to %s: %s", name, record->path,
                        strerror((int)record->write_failure));
        AUTO_FREE char *death = describe_death(&session);
        if (record->state == SESSION_DEAD)
            say_warning("%s", death);
        return join(record->path, reading, name, ret);
    }
    AUTO_CLOSE int fd = -1;
    TRY(session_open_trace(&session, (struct copy_extent){.names_only = reading.names_only}, &fd));
    return trace_reader_create(fd, name, ret);
}
