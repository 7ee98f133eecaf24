// The .etl container: a sequence of buffers, each with the records of one CPU, and perhaps
// compressed.
#pragma once

#include "base/numbers.h"
#include "import/etl/record.h"

#define BUFFER_HEADER_SIZE 72
#define MAX_BUFFER_SIZE (16 * MIB) // Windows has the same limit.
#define MAX_ETL_CPUS 4096

enum buffer_flag {
    BUFFER_LOST_EVENTS = 2,
    BUFFER_LOST_BUFFER = 4,
    BUFFER_WIDE_CPU = 0x20,
    BUFFER_COMPRESSED = 0x40,
};

struct etl_buffer {
    uint64_t offset;
    uint32_t stored_size, used_size; // Both include the header. `used_size` is after decompression.
    uint16_t flags, cpu;
};

struct etl_clock {
    uint64_t kind, ticks_per_second;
    uint64_t origin; // The stamp of time 0, modulo 2^64.
};

struct etl_file {
    int fd;
    const char *name;
    uint64_t size;
    // The rest is from the file's first record.
    struct etl_clock clock;
    uint64_t start_filetime, end_filetime; // The end is 0 if the session was never stopped.
    uint32_t buffer_size, build, cpu_count, pointer_size, mode, compression;
    uint32_t buffers_written, events_lost, buffers_lost;
    uint8_t major_version, minor_version;
};

// Whether the file is an .etl file. `start` has its first 512 bytes, or all of a shorter file.
bool is_etl(struct bytes start);

// `fd` and `name` stay the caller's.
MUST_CHECK struct error *etl_file_init(struct etl_file *file, int fd, const char *name);
// Whether the file holds every buffer that its session wrote, unless it was truncated.
bool etl_file_is_sequential(const struct etl_file *file);

// Returns false if no buffer starts at `offset`. A buffer cut by the file's end is still returned.
bool etl_file_buffer_at(const struct etl_file *file, uint64_t offset, struct etl_buffer *ret);
// Finds the next buffer after damage, and returns its offset or the file's size. `*ret_is_blank`
// says that only zeros were skipped, as in a preallocated file.
uint64_t etl_file_find_buffer(const struct etl_file *file, uint64_t offset, bool *ret_is_blank);

// A zeroed reader is ready for use. It loads libfwnt at the first compressed buffer.
struct buffer_reader {
    void *library;
    struct buffer stored;
};

void buffer_reader_deinit(struct buffer_reader *reader);
// Replaces `ret` with the buffer's records. A damaged buffer gives too few bytes, or none.
MUST_CHECK struct error *buffer_read(struct buffer_reader *reader, const struct etl_file *file,
                                     const struct etl_buffer *buffer, struct buffer *ret);

// Both functions saturate at about 146 years.
int64_t etl_clock_span_ns(const struct etl_clock *clock, int64_t ticks);
static inline int64_t etl_clock_time_ns(const struct etl_clock *clock, uint64_t stamp)
{
    return etl_clock_span_ns(clock, (int64_t)(stamp - clock->origin));
}
// Moves time 0 earlier by `ns`, or later if that is negative.
void etl_clock_move_back(struct etl_clock *clock, int64_t ns);
