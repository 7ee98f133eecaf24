// The container: a run of buffers, each with the records of one CPU, and perhaps compressed.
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
    uint32_t stored_size, used_size; // With its header. The second is after decompression.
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
    // What its first record says.
    struct etl_clock clock;
    uint64_t start_filetime, end_filetime; // The end is 0 if the session was never stopped.
    uint32_t buffer_size, build, cpu_count, pointer_size, mode, compression;
    uint32_t buffers_written, events_lost, buffers_lost;
    uint8_t major_version, minor_version;
};

// Whether a file that starts so is one. `start` has its first 512 bytes, or all.
bool is_etl(struct bytes start);

// `fd` and `name` stay the caller's.
MUST_CHECK struct error *etl_file_init(struct etl_file *file, int fd, const char *name);
// Whether it holds every buffer that its session wrote, unless it was cut.
bool etl_file_is_sequential(const struct etl_file *file);

// False if no buffer starts there. One that the file's end cuts is still given.
bool etl_file_buffer_at(const struct etl_file *file, uint64_t offset, struct etl_buffer *ret);
// After damage: the offset of the next buffer, or the file's size. `*ret_is_blank` says that there
// were only zeros on the way, as in a file whose room was set aside in advance.
uint64_t etl_file_find_buffer(const struct etl_file *file, uint64_t offset, bool *ret_is_blank);

// A zeroed one is ready. It loads libfwnt when it first meets a compressed buffer.
struct buffer_reader {
    void *library;
    struct buffer stored;
};

void buffer_reader_deinit(struct buffer_reader *reader);
// Replaces `ret` with the buffer's records. Of a damaged one, it gives too few bytes, or none.
MUST_CHECK struct error *buffer_read(struct buffer_reader *reader, const struct etl_file *file,
                                     const struct etl_buffer *buffer, struct buffer *ret);

// Both saturate at about 146 years.
int64_t etl_clock_span_ns(const struct etl_clock *clock, int64_t ticks);
static inline int64_t etl_clock_time_ns(const struct etl_clock *clock, uint64_t stamp)
{
    return etl_clock_span_ns(clock, (int64_t)(stamp - clock->origin));
}
// Makes time 0 that much earlier, or later if it is negative.
void etl_clock_move_back(struct etl_clock *clock, int64_t ns);
