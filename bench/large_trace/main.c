// large_trace samples|requests|reads|switches|handoffs SEED.tide ROWS THREADS LIBRARIES >OUT.tide
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "large_trace.h"
#include "trace_file/input_file.h"

#define THREADS_A_PROCESS 10

static void check(struct error *err)
{
    if (!err)
        return;
    fprintf(stderr, "large_trace: %s\n", err->message);
    exit(1);
}

static void copy_definitions(struct trace_reader *seed, struct trace_writer *writer, bool source)
{
    static const bool copied[TRACE_TABLE_LIMIT] = {
        [TRACE_PROPERTIES] = true, [TRACE_MODULES] = true, [TRACE_FUNCTIONS] = true,
        [TRACE_FRAMES] = true,     [TRACE_STACKS] = true,  [TRACE_FILES] = true,
        [TRACE_LOCATIONS] = true,  [TRACE_CODE] = true,    [TRACE_CODE_LINES] = true};
    trace_reader_rewind(seed);
    for (struct trace_chunk chunk; trace_reader_next_chunk(seed, &chunk);) {
        uint32_t table = chunk.header.table;
        if (table == TRACE_SOURCES ? source : table < TRACE_TABLE_LIMIT && copied[table])
            trace_writer_copy_chunk(writer, &chunk.header, chunk.stored);
    }
}

static void write_tasks(const struct large_trace *trace)
{
    for (uint64_t i = 0; i < trace->threads; i++) {
        uint64_t process = i / THREADS_A_PROCESS + 1;
        if (i % THREADS_A_PROCESS == 0)
            trace_write(trace->writer, TRACE_PROCESSES,
                        &(struct trace_process){process, FIRST_TID + i, .name = "server"});
        AUTO_FREE char *name = text_format("worker-%u", (unsigned)i);
        trace_write(trace->writer, TRACE_THREADS,
                    &(struct trace_thread){i + 1, process, FIRST_TID + i, .name = name});
    }
}

int main(int count, char **arguments)
{
    if (count != 6)
        return 2;
    uint64_t (*write_rows)(struct large_trace *) =
        text_equal(arguments[1], "samples")    ? write_samples
        : text_equal(arguments[1], "requests") ? write_requests
        : text_equal(arguments[1], "reads")    ? write_reads
        : text_equal(arguments[1], "handoffs") ? write_handoffs
                                               : write_switches;
    struct large_trace trace = {.rows = strtoull(arguments[3], NULL, 10),
                                .threads = (uint32_t)strtoul(arguments[4], NULL, 10),
                                .libraries = (uint32_t)strtoul(arguments[5], NULL, 10)};
    struct trace_reader *reader;
    check(trace_reader_create(open(arguments[2], O_RDONLY), arguments[2], &reader));
    trace.seed = model_create(reader, MODEL_WHOLE);
    if (!trace.seed->samples.count || !trace.threads || !trace.libraries)
        check(error_failure("it takes a seed with samples, and at least one thread and library"));
    check(trace_writer_create(STDOUT_FILENO, 0, &trace.writer));
    if (write_rows == write_samples || write_rows == write_switches || write_rows == write_handoffs)
        copy_definitions(reader, trace.writer, write_rows == write_samples);
    write_tasks(&trace);
    trace_writer_end(trace.writer, (struct trace_end){write_rows(&trace), END_TARGET_EXITED});
    trace_writer_seal(trace.writer);
    return trace_writer_failure(trace.writer) != 0;
}
