// Appends rows to a trace. What has been flushed is a valid trace, whatever happens next.
//
// Writing can fail in the middle of anything, and the answer is always the same: stop, and close
// the file properly. So a failure is remembered instead of returned, later rows are dropped, and
// room for the end of the file is set aside in advance. A writer is for one thread at a time.
#pragma once

#include <errno.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/totals.h"
#include "trace/reader.h"

struct trace_writer;

// Writes the header to `fd`, which stays the caller's. A `max_size` of 0 is no limit.
MUST_CHECK struct error *trace_writer_create(int fd, uint64_t max_size, struct trace_writer **ret);
// Replaces the contents of `bytes`, which stays the caller's and must outlive the writer.
struct trace_writer *trace_writer_create_in_memory(struct buffer *bytes);
// Like `trace_writer_create_in_memory`, for a trace that `trace_reader_create_plain` will read.
struct trace_writer *trace_writer_create_plain(struct buffer *bytes);
// Creates a writer whose chunks, of about `batch_size` before compression, go only to its
// observers. Such a trace is never sealed.
struct trace_writer *trace_writer_create_fileless(uint64_t batch_size);
void trace_writer_destroy(struct trace_writer *writer);
DEFINE_DESTROYP(trace_writer)

// Makes the writer fill a batch of rows for each of the pool's threads, which then compress them in
// parallel. The trace stays the same. Call this with NULL before the pool is destroyed.
struct thread_pool;
void trace_writer_compress_with(struct trace_writer *writer, struct thread_pool *pool);

// For chunks that are not kept for long: small ones are then barely compressed, which is faster.
void trace_writer_compress_lightly(struct trace_writer *writer);

// A chunk observer is called for each chunk once it has been written, on the thread that wrote it.
typedef void chunk_observer(void *context, const struct chunk_header *header, const void *stored);
void trace_writer_observe(struct trace_writer *writer, chunk_observer *observer, void *context);

// A flush observer is called when the chunk observers have seen all the rows so far. A writer has
// at most one.
typedef void flush_observer(void *context);
void trace_writer_observe_flushes(struct trace_writer *writer, flush_observer *observer,
                                  void *context);

// The highest ids in the tables that make up stacks.
struct stack_id_counts {
    uint32_t modules, functions, frames, stacks;
};

// Only for a writer without a file. Flushes, and tells its observers that no later row refers to a
// module, function, frame or stack so far, so that their ids count from 1 again. Handlers are to be
// written anew, as they refer to modules.
void trace_writer_end_generation(struct trace_writer *writer, struct stack_id_counts counts);
typedef void generation_observer(void *context, struct stack_id_counts counts);
void trace_writer_observe_generations(struct trace_writer *writer, generation_observer *observer,
                                      void *context);

// `row` is the struct that goes with `table`. NULL text is written as empty.
void trace_write(struct trace_writer *writer, enum trace_table table, const void *row);
PRINTF_LIKE(2) void trace_write_note(struct trace_writer *writer, const char *format, ...);
// Writes nothing if `value` is NULL.
void trace_write_property(struct trace_writer *writer, const char *name, const char *value);
void trace_write_number_property(struct trace_writer *writer, const char *name, uint64_t number);
// A copy of a damaged trace is well formed, so it has to be told what it lacks.
void trace_write_damage(struct trace_writer *writer, struct trace_health original);
void trace_writer_flush(struct trace_writer *writer);
// Appends a chunk of another trace as it is.
void trace_writer_copy_chunk(struct trace_writer *writer, const struct chunk_header *header,
                             const void *stored);

// Flushes, and records that the recording stopped in order. If rows have been dropped, that takes
// the place of its reason, they are counted as lost, and the trace ends with the last that is kept.
void trace_writer_end(struct trace_writer *writer, struct trace_end end);
// Flushes, and writes the index. Nothing may be written after it.
void trace_writer_seal(struct trace_writer *writer);

// Call these two after `trace_writer_end`. If rows were dropped, `trace_writer_correct_totals`
// gives `totals` the file's counts and span, and `trace_writer_room` returns a size that the file
// cannot exceed instead of UINT64_MAX.
void trace_writer_correct_totals(const struct trace_writer *writer, struct totals *totals);
uint64_t trace_writer_room(const struct trace_writer *writer);

#define TRACE_SIZE_LIMIT_REACHED (-1)
#define TRACE_FILE_CHANGED ESTALE // Something else has written to the file.
// 0 while all is well; then an errno, or TRACE_SIZE_LIMIT_REACHED.
int trace_writer_failure(const struct trace_writer *writer);
uint64_t trace_writer_size(const struct trace_writer *writer);
// Whether any frame has been flushed.
bool trace_writer_has_frames(const struct trace_writer *writer);
