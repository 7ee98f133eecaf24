// day_of_periods SEED.tide FOLDER: writes the folder of a day of `start --rotate 1m`, in which
// every minute has the rows of the seed. The day is 2026-03-01, in UTC.
#include <fcntl.h>
#include <stdio.h>

#include "base/numbers.h"
#include "os/file.h"
#include "rotation/period_file.h"
#include "trace_file/input_file.h"

#define MINUTE_NS (60 * NS_PER_SECOND)
#define DAY_NS (MINUTE_NS * 60 * 24)
#define MIDNIGHT_NS (UINT64_C(1772323200) * NS_PER_SECOND)

static void check(struct error *err)
{
    if (!err)
        return;
    fprintf(stderr, "day_of_periods: %s\n", err->message);
    exit(1);
}

static bool copy_property(void *writer, const union trace_row *row)
{
    if (!is_period_property(row->property.name))
        trace_write(writer, TRACE_PROPERTIES, row);
    return true;
}

static void write_period(struct trace_reader *seed, const char *folder, uint64_t offset_ns)
{
    struct period_header header = {"", MIDNIGHT_NS, offset_ns, MIDNIGHT_NS + offset_ns};
    AUTO_FREE char *name = period_name("day", header.start_unix_ns);
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    snprintf(header.name, sizeof(header.name), "%s", name);
    AUTO_CLOSE int fd = creat(path, 0600);
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
    check(trace_writer_create(fd, 0, &writer));
    period_header_write(&header, writer);
    trace_reader_rewind(seed);
    for (struct trace_chunk chunk; trace_reader_next_chunk(seed, &chunk);) {
        if (chunk.header.table == TRACE_PROPERTIES) {
            trace_reader_decode(seed, &chunk, copy_property, writer);
            trace_writer_flush(writer);
        } else if (chunk.header.table != TRACE_END && chunk.header.table != TRACE_INDEX) {
            trace_writer_copy_chunk(writer, &chunk.header, chunk.stored);
        }
    }
    trace_writer_end(writer, (struct trace_end){MINUTE_NS, END_SAVED});
    trace_writer_seal(writer);
    if (trace_writer_failure(writer))
        check(error_system(trace_writer_failure(writer), "cannot write %s", path));
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    CLEANUP(trace_reader_destroyp) struct trace_reader *seed = NULL;
    check(trace_reader_create(open(arguments[1], O_RDONLY), arguments[1], &seed));
    for (uint64_t offset_ns = 0; offset_ns < DAY_NS; offset_ns += MINUTE_NS)
        write_period(seed, arguments[2], offset_ns);
    return 0;
}
