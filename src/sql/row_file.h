// Rows of encoded values, in memory while they are few and then in a temporary file. They are
// written in runs of blocks, and reading can start at any block.
#pragma once

#include "base/bytes.h"

struct keyed_row {
    struct bytes key, values;
    bool has_same_key; // The key is the previous row's. If false, it still may be.
};

// A zeroed file is empty.
struct row_file {
    struct buffer unwritten, block;
    uint64_t written;
    int fd;      // Once something is written.
    int failure; // The errno of the first write or read that failed. Reading then gives no rows.
};

void row_file_deinit(struct row_file *file);

// Where the block that is being filled starts.
static inline uint64_t row_file_offset(const struct row_file *file)
{
    return file->written + file->unwritten.count;
}

// Ends the block once it has `block_size` bytes.
void row_file_add(struct row_file *file, const struct keyed_row *row, size_t block_size);
void row_file_end_run(struct row_file *file);
MUST_CHECK struct error *row_file_check(const struct row_file *file);

// A zeroed reader has no rows.
struct row_reader {
    struct row_file *file;
    uint64_t next_offset;
    uint32_t next_size;   // 0 at the end of the run.
    struct buffer window; // The part of the file that was read last.
    uint64_t window_offset;
    struct cursor rest;
    struct keyed_row row;
};

void row_reader_deinit(struct row_reader *reader);
// Nothing may be added to the file after a seek.
void row_reader_seek(struct row_reader *reader, struct row_file *file, uint64_t offset);
// False at the end of the run.
bool row_reader_next(struct row_reader *reader);
