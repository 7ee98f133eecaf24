#include "support/memory_trace.h"

#include <sys/mman.h>

#include "os/file.h"
#include "support/harness.h"
#include "trace_file/input_file.h"

struct memory_trace memory_trace_start(uint64_t max_size)
{
    struct memory_trace trace = {.fd = memfd_create("trace", MFD_CLOEXEC)};
    assert_true(trace.fd >= 0);
    assert_succeeds(trace_writer_create(trace.fd, max_size, &trace.writer));
    return trace;
}

struct buffer memory_trace_finish(struct memory_trace *trace)
{
    trace_writer_end(trace->writer, (struct trace_end){NS_PER_SECOND, END_TARGET_EXITED});
    trace_writer_seal(trace->writer);
    trace_writer_destroy(trace->writer);
    struct buffer file = {0};
    assert_int_equal(lseek(trace->fd, 0, SEEK_SET), 0);
    assert_int_equal(file_read_rest(trace->fd, &file), 0);
    close(trace->fd);
    return file;
}

struct model *memory_trace_load(struct memory_trace *trace)
{
    AUTO_VECTOR struct buffer file = memory_trace_finish(trace);
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    assert_succeeds(try_reading(buffer_bytes(&file), &reader));
    return model_create(take_pointer(reader), MODEL_WHOLE);
}

struct error *try_reading(struct bytes file, struct trace_reader **ret)
{
    AUTO_CLOSE int fd = file_from_memory("trace", file);
    assert_true(fd >= 0);
    return trace_reader_create(fd, "test.tide", ret);
}

struct trace_health read_table(struct bytes file, enum trace_table table,
                               trace_row_handler *handler, void *context)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    assert_succeeds(try_reading(file, &reader));
    for (struct trace_chunk chunk; trace_reader_skim_chunk(reader, &chunk);)
        if (chunk.header.table == table)
            trace_reader_decode(reader, &chunk, handler, context);
    return trace_reader_health(reader);
}
