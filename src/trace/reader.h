// Reads a trace front to back, passing over whatever is cut or damaged.
//
// Only a file that is no trace, is too new or expands too far is an error. Anything else yields
// what is intact, and `struct trace_health` says what was not.
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "trace/layout.h"
#include "trace/rows.h"
#include "trace/window.h"

// Complete once the whole trace has been read.
struct trace_health {
    uint64_t file_size;
    bool sealed; // The trace ends with its index, so it was not truncated.
    uint64_t damaged_parts, damaged_bytes, first_damage_offset;
    uint64_t damaged_samples;      // Known to have been in the damaged parts.
    uint64_t damaged_event_blocks; // Likewise. How many events they held is not known.
    uint64_t unknown_chunks;       // Written by a later version.
};

struct trace_chunk {
    struct chunk_header header;
    const void *stored; // Valid until the reader is next used. If NULL, decoding reads the bytes.
    uint64_t offset;
    bool was_decoded; // If set, the chunk's damage has been counted.
};

struct trace_reader;

// Each function takes over its first argument, even if it fails. `name` is for messages.
// trace_file/input_file.h makes readers of files and pipes.
MUST_CHECK struct error *trace_reader_create_on_input(struct trace_input input, uint64_t size,
                                                      const char *name, struct trace_reader **ret);
MUST_CHECK struct error *trace_reader_create_in_memory(struct buffer *bytes, const char *name,
                                                       struct trace_reader **ret);
// Reads uncompressed chunks, as in a page, which the browser inflates as a whole. The reader
// borrows `bytes`.
struct trace_reader *trace_reader_create_plain(struct bytes bytes);
// `trace_reader_create_plain`, but the reader takes over `bytes`.
struct trace_reader *trace_reader_take_plain(struct buffer *bytes);
void trace_reader_destroy(struct trace_reader *reader);
DEFINE_DESTROYP(trace_reader)

// `trace_check_start` needs only this many bytes, so a huge file can be refused before it is read.
#define TRACE_START_SIZE (sizeof(struct file_header) + sizeof(struct chunk_header))
MUST_CHECK struct error *trace_check_start(const struct buffer *start, const char *name);

// A reader for a trace that is still arriving. It keeps only unread bytes, and cannot be rewound.
struct trace_reader *trace_reader_create_live(void);
// Appends bytes that have arrived, which invalidates earlier chunks. Empty `more` ends the trace.
MUST_CHECK struct error *trace_reader_receive(struct trace_reader *reader, struct bytes more,
                                              const char *name);

// The next intact chunk, still compressed, or false at the end of what has arrived.
bool trace_reader_next_chunk(struct trace_reader *reader, struct trace_chunk *ret);
// `trace_reader_next_chunk`, but a chunk of events may be left unread and unchecked.
bool trace_reader_skim_chunk(struct trace_reader *reader, struct trace_chunk *ret);

// Returns false for a row that makes no sense, which then counts as damage. Text and bytes in the
// row last only for the call.
typedef bool trace_row_handler(void *context, const union trace_row *row);
// Passes each row of a chunk, whose table must be a known one, to `handler`.
void trace_reader_decode(struct trace_reader *reader, struct trace_chunk *chunk,
                         trace_row_handler *handler, void *context);

// With a runner, a chunk passed to `trace_reader_expect` is decompressed ahead on another thread.
struct task_runner;
void trace_reader_use_threads(struct trace_reader *reader, const struct task_runner *runner);
void trace_reader_expect(struct trace_reader *reader, const struct trace_chunk *chunk);

// Whether a trace of this size could have so high an id. Readers index arrays by id, and this
// keeps a small file from claiming a huge one.
bool trace_reader_id_is_plausible(const struct trace_reader *reader, uint64_t id);
uint64_t trace_reader_stack_rows(const struct trace_reader *reader);

// A deep recursion takes hardly any of the file, so for a stack's id the rows count too.
static inline bool trace_reader_stack_is_plausible(const struct trace_reader *reader, uint64_t id)
{
    return trace_reader_id_is_plausible(reader, id) || id <= 2 * trace_reader_stack_rows(reader);
}

struct trace_health trace_reader_health(const struct trace_reader *reader);
// Overrides the file size in `trace_health`, for a trace that was joined from several files.
void trace_reader_state_size(struct trace_reader *reader, uint64_t size);
void trace_reader_rewind(struct trace_reader *reader);
