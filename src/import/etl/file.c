#include "import/etl/file.h"

#include <errno.h>
#include <libfwnt.h>
#include <sys/stat.h>

#include "os/file.h"
#include "os/library.h"

#define LIBRARY_NAME "libfwnt.so.1"
// Padding after libfwnt's input and output, since older releases check their bounds loosely.
#define LIBRARY_SLACK 64

#define BUFFER_TYPE_LIMIT 8
#define MAX_TICKS_PER_SECOND (16 * NS_PER_SECOND)
#define MAX_SECONDS ((int64_t)(INT64_MAX / 2 / NS_PER_SECOND))
#define SEARCH_STEP (16 * KIB)

enum clock_kind {
    CLOCK_COUNTER = 1,
    CLOCK_SYSTEM_TIME = 2,
    CLOCK_CYCLES = 3
};
enum compression {
    COMPRESSION_LZNT1 = 2,
    COMPRESSION_HUFFMAN = 4
};
enum log_mode {
    LOG_CIRCULAR = 2,
    LOG_NEW_FILES = 8,
    LOG_IN_MEMORY = 0x400
};

static bool parse_buffer_header(struct bytes header, struct etl_buffer *ret)
{
    ret->stored_size = (uint32_t)integer_at(header, 0, 4);
    ret->used_size = (uint32_t)integer_at(header, 48, 4);
    ret->flags = (uint16_t)integer_at(header, 52, 2);
    ret->cpu = (uint16_t)integer_at(header, 40, ret->flags & BUFFER_WIDE_CPU ? 2 : 1);
    return header.size >= BUFFER_HEADER_SIZE && ret->stored_size >= BUFFER_HEADER_SIZE &&
           ret->stored_size <= MAX_BUFFER_SIZE && ret->used_size >= BUFFER_HEADER_SIZE &&
           ret->used_size <=
               (ret->flags & BUFFER_COMPRESSED ? MAX_BUFFER_SIZE : ret->stored_size) &&
           ret->cpu < MAX_ETL_CPUS && integer_at(header, 54, 2) < BUFFER_TYPE_LIMIT;
}

// There is no magic number, but the first record is a system header of group 0 and opcode 0.
bool is_etl(struct bytes start)
{
    struct etl_buffer buffer;
    uint64_t form = integer_at(start, BUFFER_HEADER_SIZE + 2, 2);
    return parse_buffer_header(start, &buffer) && (form == 0xc001 || form == 0xc002) &&
           integer_at(start, BUFFER_HEADER_SIZE + 6, 2) == KERNEL_LOG_HEADER;
}

static struct error *read_clock(struct etl_file *file, struct bytes payload, uint64_t stamp)
{
    // Two pointers come before these.
    size_t times = file->pointer_size == 8 ? 256 : 248;
    uint64_t kind = integer_at(payload, times + 16, 4) ?: CLOCK_COUNTER;
    uint64_t rate = kind == CLOCK_COUNTER       ? integer_at(payload, times, 8)
                    : kind == CLOCK_SYSTEM_TIME ? NS_PER_SECOND / FILETIME_NS
                    : kind == CLOCK_CYCLES      ? integer_at(payload, 52, 4) * 1000000
                                                : 0;
    if (!rate || rate > MAX_TICKS_PER_SECOND)
        return error_failure("its header is damaged: a clock of kind %s cannot tick %s times a "
                             "second; copy the file again",
                             format_count(kind).text, format_count(rate).text);
    file->clock = (struct etl_clock){kind, rate, stamp};
    file->start_filetime = integer_at(payload, times + 8, 8);
    file->buffers_lost = (uint32_t)integer_at(payload, times + 20, 4);
    return NULL;
}

struct error *etl_file_init(struct etl_file *file, int fd, const char *name)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return error_system(errno, "cannot read it");
    AUTO_VECTOR struct buffer room = {0};
    size_t wanted = BUFFER_HEADER_SIZE + UINT16_MAX;
    room.count = file_read_part(fd, 0, buffer_room(&room, wanted), wanted);
    struct bytes start = buffer_bytes(&room);
    if (!is_etl(start))
        return error_failure("it does not start with the header of an .etl file; name one that "
                             "wpr -stop, xperf -d or logman wrote");
    struct etl_record first;
    if (!record_parse(
            (struct bytes){start.data + BUFFER_HEADER_SIZE, start.size - BUFFER_HEADER_SIZE},
            &first))
        return error_failure("it ends within its header; copy the file again");

    struct bytes payload = first.payload;
    *file = (struct etl_file){
        fd,
        name,
        (uint64_t)status.st_size,
        .buffer_size = (uint32_t)integer_at(payload, 0, 4),
        .major_version = (uint8_t)integer_at(payload, 4, 1),
        .minor_version = (uint8_t)integer_at(payload, 5, 1),
        .build = (uint32_t)integer_at(payload, 8, 4),
        .cpu_count = (uint32_t)minimum(integer_at(payload, 12, 4), (uint64_t)MAX_ETL_CPUS),
        .end_filetime = integer_at(payload, 16, 8),
        .mode = (uint32_t)integer_at(payload, 32, 4),
        .buffers_written = (uint32_t)integer_at(payload, 36, 4),
        .pointer_size = (uint32_t)integer_at(payload, 44, 4),
        .events_lost = (uint32_t)integer_at(payload, 48, 4),
        .compression = (uint32_t)integer_at(start, 44, 4),
    };
    if (file->pointer_size != 4 && file->pointer_size != 8)
        file->pointer_size = first.pointer_size;
    return read_clock(file, payload, first.stamp);
}

bool etl_file_is_sequential(const struct etl_file *file)
{
    return !(file->mode & (LOG_CIRCULAR | LOG_NEW_FILES | LOG_IN_MEMORY));
}

bool etl_file_buffer_at(const struct etl_file *file, uint64_t offset, struct etl_buffer *ret)
{
    uint8_t header[BUFFER_HEADER_SIZE];
    ret->offset = offset;
    return file_read_at(file->fd, offset, header, sizeof(header)) &&
           parse_buffer_header((struct bytes){header, sizeof(header)}, ret) &&
           (ret->stored_size <= file->size - offset || ret->stored_size <= file->buffer_size);
}

// To be trusted amid damage, a header must agree with the file's, and a compressed buffer must end
// at another header or at the file's end.
static bool is_surely_buffer(const struct etl_file *file, uint64_t offset, struct bytes header)
{
    struct etl_buffer buffer, next;
    if (!parse_buffer_header(header, &buffer) || buffer.cpu >= file->cpu_count ||
        buffer.used_size > file->buffer_size)
        return false;
    if (!(buffer.flags & BUFFER_COMPRESSED))
        return buffer.stored_size == file->buffer_size;
    uint64_t end = offset + buffer.stored_size;
    return end == file->size || etl_file_buffer_at(file, end, &next);
}

uint64_t etl_file_find_buffer(const struct etl_file *file, uint64_t offset, bool *ret_is_blank)
{
    *ret_is_blank = true;
    for (uint64_t base = offset;; base += SEARCH_STEP) {
        uint8_t window[SEARCH_STEP + BUFFER_HEADER_SIZE];
        size_t size = file_read_part(file->fd, base, window, sizeof(window));
        for (size_t i = 0; i < minimum(size, SEARCH_STEP); i++) {
            if (base + i > offset &&
                is_surely_buffer(file, base + i, (struct bytes){window + i, size - i}))
                return base + i;
            *ret_is_blank &= !window[i];
        }
        if (size <= SEARCH_STEP)
            return file->size;
    }
}

void buffer_reader_deinit(struct buffer_reader *reader)
{
    vector_deinit(&reader->stored);
}

static struct error *decompress(struct buffer_reader *reader, uint32_t compression, size_t size,
                                struct buffer *ret)
{
    void *library = reader->library = reader->library ?: dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library)
        return error_failure("it is compressed, and reading that needs a library: %s; install "
                             "libfwnt1",
                             dlerror());
    __auto_type expand = compression == COMPRESSION_LZNT1
                             ? LIBRARY_CALL(library, libfwnt_lznt1_decompress)
                         : compression == COMPRESSION_HUFFMAN
                             ? LIBRARY_CALL(library, libfwnt_lzxpress_huffman_decompress)
                             : LIBRARY_CALL(library, libfwnt_lzxpress_decompress);
    memset(buffer_room(&reader->stored, LIBRARY_SLACK), 0, LIBRARY_SLACK);
    vector_reserve(ret, size + LIBRARY_SLACK);
    size_t expanded = size;
    if (expand(reader->stored.items, reader->stored.count, ret->items, &expanded, NULL) == 1)
        ret->count = minimum(expanded, size);
    return NULL;
}

struct error *buffer_read(struct buffer_reader *reader, const struct etl_file *file,
                          const struct etl_buffer *buffer, struct buffer *ret)
{
    bool is_compressed = buffer->flags & BUFFER_COMPRESSED;
    struct buffer *stored = is_compressed ? &reader->stored : ret;
    size_t size = (is_compressed ? buffer->stored_size : buffer->used_size) - BUFFER_HEADER_SIZE;
    ret->count = 0;
    vector_reserve(stored, size);
    stored->count =
        file_read_part(file->fd, buffer->offset + BUFFER_HEADER_SIZE, stored->items, size);
    if (!is_compressed || !stored->count)
        return NULL;
    return decompress(reader, file->compression, buffer->used_size - BUFFER_HEADER_SIZE, ret);
}

int64_t etl_clock_span_ns(const struct etl_clock *clock, int64_t ticks)
{
    uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks, rate = clock->ticks_per_second;
    if (rate == NS_PER_SECOND / FILETIME_NS && size < UINT64_MAX / 4 / FILETIME_NS)
        return ticks * FILETIME_NS; // Most files have this rate, which needs no division.
    uint64_t ns = size <= UINT64_MAX / 4 / NS_PER_SECOND
                      ? size * NS_PER_SECOND / rate
                      : minimum(size / rate, (uint64_t)MAX_SECONDS) * NS_PER_SECOND +
                            size % rate * NS_PER_SECOND / rate;
    return ticks < 0 ? -(int64_t)ns : (int64_t)ns;
}

void etl_clock_move_back(struct etl_clock *clock, int64_t ns)
{
    __int128 scaled = (__int128)ns * clock->ticks_per_second;
    clock->origin -= (uint64_t)(scaled / NS_PER_SECOND + (scaled % NS_PER_SECOND > 0));
}
