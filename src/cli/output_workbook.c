#include "cli/output_workbook.h"

#include <errno.h>
#include <signal.h>

#include "base/numbers.h"
#include "base/temporary_file.h"
#include "render/render.h"
#include "trace/output_file.h"

// Unlike SIG_IGN, a handler does not pass to the commands that are run.
static void let_the_write_fail(int signal_number)
{
}

struct error *output_check_workbook(const struct output *output)
{
    if (output_is_terminal(output))
        return error_usage(
            "a workbook cannot be shown on a terminal; name a file with -o FILE.xlsx");
    signal(SIGXFSZ, let_the_write_fail);
    AUTO_CLOSE int fd = temporary_file_open();
    if (fd < 0)
        return temporary_file_failure(errno);
    return is_standard_output(output) ? NULL : output_check_in_place(output->path);
}

static struct error *write_in_place(const struct output *output, int fd)
{
    FILE *file;
    TRY(output_open(output, &file));
    char data[64 * KIB];
    ssize_t size = 0;
    while (!ferror(file) && (size = read(fd, data, sizeof(data))) > 0)
        fwrite(data, 1, (size_t)size, file);
    TRY(output_close(output, file));
    return size < 0 ? output_failure(output, EIO) : NULL;
}

struct error *output_workbook(const struct output *output, const struct answer *answer)
{
    AUTO_CLOSE int fd = -1;
    bool is_replaced = false;
    TRY(render_xlsx(answer, &fd));
    if (!is_standard_output(output)) {
        TRY(audience_check_output(&output->audience, output->path));
        TRY(output_replace(output->path, output->audience.limit, fd, &is_replaced));
    }
    return is_replaced ? NULL : write_in_place(output, fd);
}
