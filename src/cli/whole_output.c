#include "cli/whole_output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/numbers.h"
#include "os/file.h"
#include "trace_file/output_file.h"

// Unlike SIG_IGN, a handler does not pass to the commands that are run.
static void let_the_write_fail(int signal_number)
{
}

struct error *output_check_whole(const struct output *output)
{
    signal(SIGXFSZ, let_the_write_fail);
    TRY(output_check_spares_traces(output));
    return is_standard_output(output) ? NULL : output_check_in_place(output->path);
}

struct error *write_copy(const void *context, FILE *file)
{
    const int *fd = context;
    char data[64 * KIB];
    ssize_t size = 0;
    for (off_t offset = 0; !ferror(file) && (size = pread(*fd, data, sizeof(data), offset)) > 0;
         offset += size)
        fwrite(data, 1, (size_t)size, file);
    return size < 0 ? error_system(errno, "cannot read a temporary file") : NULL;
}

static struct error *write_in_place(const struct output *output, output_writer *writer,
                                    const void *context)
{
    FILE *file;
    TRY(output_open(output, &file));
    struct error *err = writer(context, file);
    struct error *closing = output_close(output, file);
    if (err)
        error_destroy(closing);
    return err ?: closing;
}

static struct error *nothing_written(const struct output_file *replacement, int number)
{
    return error_advice(error_system(number, "cannot write %s", replacement->path),
                        "nothing was changed; make room, or name another file with -o");
}

static struct error *fill(const struct output_file *replacement, output_writer *writer,
                          const void *context)
{
    AUTO_CLOSE int fd = fcntl(replacement->fd, F_DUPFD_CLOEXEC, 0);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return nothing_written(replacement, errno);
    take_descriptor(&fd);
    struct error *err = writer(context, file);
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    return err ?: failed ? nothing_written(replacement, errno) : NULL;
}

struct error *output_whole(const struct output *output, output_writer *writer, const void *context)
{
    CLEANUP(output_file_deinit) struct output_file replacement = OUTPUT_FILE_NONE;
    TRY(output_check_whole(output));
    if (!is_standard_output(output)) {
        TRY(audience_check_output(&output->audience, output->path));
        TRY(output_replacement_init(&replacement, output->path));
    }
    if (replacement.fd < 0)
        return write_in_place(output, writer, context);
    bool is_replaced;
    TRY(fill(&replacement, writer, context));
    TRY(output_replace(&replacement, output->audience.limit, &is_replaced));
    return is_replaced ? NULL : write_in_place(output, write_copy, &replacement.fd);
}
