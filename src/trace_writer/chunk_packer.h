// Makes chunks from rows, and opens the chunks that it has made.
#pragma once

#include <zstd.h>

#include "trace/columns.h"
#include "trace/layout.h"

// A zeroed one is ready for use.
struct chunk_packer {
    struct buffer payload, stored;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    bool compresses_lightly; // See `trace_writer_compress_lightly`.
    bool is_plain;           // Chunks are stored as they are: see `trace_reader_create_plain`.
};

void chunk_packer_deinit(struct chunk_packer *packer);

struct file_header make_file_header(void);
// Empties `rows` into `packer->stored`, and returns the header to go before that.
struct chunk_header chunk_pack(struct chunk_packer *packer, uint32_t table,
                               struct column_encoder *rows);
// The chunk must never have left this process. The rows are valid until the next call.
void chunk_unpack(struct chunk_packer *packer, const struct chunk_header *header,
                  const void *stored, struct column_decoder *decoder, union trace_row *row);

// Whether a reader needs the table's rows however late it joins a recording.
static inline bool table_holds_definitions(uint32_t table)
{
    return !trace_schema(table)->timed;
}
