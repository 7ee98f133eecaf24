#include "cli/output_workbook.h"

#include <errno.h>

#include "cli/whole_output.h"
#include "os/file.h"
#include "os/temporary_file.h"
#include "render/render.h"

struct error *output_check_workbook(const struct output *output)
{
    if (output_is_terminal(output))
        return error_usage(
            "a workbook cannot be shown on a terminal; name a file with -o FILE.xlsx");
    AUTO_CLOSE int fd = temporary_file_open();
    return fd < 0 ? temporary_file_failure(errno) : output_check_whole(output);
}

struct error *output_workbook(const struct output *output, const struct answer *answer)
{
    AUTO_CLOSE int fd = -1;
    TRY(render_xlsx(answer, &fd));
    return output_whole(output, write_copy, &fd);
}
