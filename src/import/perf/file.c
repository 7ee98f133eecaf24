#include "import/perf/file.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define FEATURELESS_HEADER_SIZE 72
// Features from here on are not read, and those below are far smaller than this.
#define FEATURES_READ 32
#define MAX_SECTION_SIZE (64 * MIB)
#define INFLATE_STEP (256 * KIB)
// What compressed records may come to: an allowance, and a share for each byte read. Copies of one
// stack compress very well, but the time in each record does not.
#define INFLATED_BYTES_ALLOWANCE (256 * MIB)
#define INFLATED_BYTES_PER_BYTE 8192
#define INFLATED_RECORDS_ALLOWANCE 1000000
#define INFLATED_RECORDS_PER_BYTE 8
#define MAX_WINDOW_LOG 27 // What zstd's highest level uses.

// perf's own records, which are numbered from 64.
enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_PROCESSOR_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_2 = 83,
};

struct section {
    uint64_t offset, size;
};

struct error *perf_malformed(uint64_t offset, const char *problem)
{
    return error_failure("it is malformed at offset %" PRIu64 " (%#" PRIx64
                         "): %s; copy or record it again",
                         offset, offset, problem);
}

bool is_perf_data(struct bytes start)
{
    return start.size >= MAGIC_SIZE && (memcmp(start.data, "PERFILE2", MAGIC_SIZE) == 0 ||
                                        memcmp(start.data, "2ELIFREP", MAGIC_SIZE) == 0 ||
                                        memcmp(start.data, "PERFFILE", MAGIC_SIZE) == 0);
}

static struct section field_section(struct fields *fields)
{
    uint64_t offset = field_u64(fields);
    return (struct section){offset, field_u64(fields)};
}

// False if the file does not reach that far, or the section is absurdly large.
static bool read_section(const struct perf_file *file, struct section section, struct buffer *ret)
{
    struct stat status;
    int fd = fileno(file->stream);
    if (fstat(fd, &status) < 0 || section.size > MAX_SECTION_SIZE ||
        section.size > (uint64_t)status.st_size ||
        section.offset > (uint64_t)status.st_size - section.size)
        return false;
    vector_reserve(ret, section.size);
    ret->count = section.size;
    return file_read_at(fd, section.offset, ret->items, ret->count);
}

// Each entry is an attribute, and then where its ids are.
static struct error *read_events(struct perf_file *file, struct section section,
                                 uint64_t entry_size)
{
    AUTO_VECTOR struct buffer entries = {0}, ids = {0};
    if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) || entry_size > section.size)
        return perf_malformed(PIPE_HEADER_SIZE, "the size of an event's description is impossible");
    if (!read_section(file, section, &entries))
        return perf_malformed(section.offset,
                              "the file ends before the descriptions of its events do");
    struct fields fields = fields_over(buffer_bytes(&entries), file->description.big_endian);
    while (fields.cursor.left >= entry_size) {
        uint64_t offset = section.offset + (entries.count - fields.cursor.left);
        struct bytes attributes = cursor_bytes(&fields.cursor, entry_size - sizeof(struct section));
        if (!read_section(file, field_section(&fields), &ids) ||
            !perf_add_event(&file->description, attributes, buffer_bytes(&ids)))
            return perf_malformed(
                offset, "an event's ids are outside the file, or there are too many events");
    }
    return NULL;
}

// After the data comes a section for each feature whose bit is set, in order.
static struct error *read_features(struct perf_file *file, uint64_t bits)
{
    AUTO_VECTOR struct buffer entry = {0}, contents = {0};
    struct section place = {file->data_end, sizeof(struct section)};
    for (unsigned feature = 0; feature < FEATURES_READ; feature++) {
        if (!(bits >> feature & 1))
            continue;
        if (!read_section(file, place, &entry)) {
            file->lacks_trailer = true;
            break;
        }
        struct fields fields = fields_over(buffer_bytes(&entry), file->description.big_endian);
        struct section section = field_section(&fields);
        if (!read_section(file, section, &contents))
            file->lacks_trailer = true;
        else if (!perf_add_feature(&file->description, feature, buffer_bytes(&contents)))
            return perf_malformed(section.offset,
                                  "a section of its header is too short for its contents");
        place.offset += place.size;
    }
    return NULL;
}

static struct error *read_file_header(struct perf_file *file, uint64_t header_size)
{
    AUTO_VECTOR struct buffer header = {0};
    if (!read_section(file, (struct section){0, header_size}, &header))
        return perf_malformed(PIPE_HEADER_SIZE, "the file ends inside its header");
    struct fields fields = fields_over(buffer_bytes(&header), file->description.big_endian);
    cursor_bytes(&fields.cursor, PIPE_HEADER_SIZE);
    uint64_t entry_size = field_u64(&fields);
    struct section events = field_section(&fields), data = field_section(&fields);
    field_section(&fields);
    uint64_t features = field_u64(&fields);
    // The bitmap is of longs, so a big-endian machine of 32 bits has the halves the other way.
    if (file->description.big_endian && !(uint32_t)features)
        features >>= 32;

    TRY(read_events(file, events, entry_size));
    if (data.offset < header_size || data.offset > INT64_MAX || data.size > INT64_MAX - data.offset)
        return perf_malformed(PIPE_HEADER_SIZE + 24, "the place of its data is impossible");
    file->offset = data.offset;
    // perf fills in the size only when it exits.
    file->is_cut = !data.size;
    if (file->is_cut)
        return NULL;
    file->data_end = data.offset + data.size;
    return read_features(file, features);
}

struct error *perf_file_init(struct perf_file *file, int fd)
{
    *file = (struct perf_file){.offset = PIPE_HEADER_SIZE, .data_end = UINT64_MAX};
    uint8_t start[PIPE_HEADER_SIZE];
    if (!file_read_at(fd, 0, start, sizeof(start)))
        return perf_malformed(0, "the file ends inside its header");
    AUTO_CLOSE int copy = dup(fd);
    file->stream = fdopen(copy, "r");
    if (!file->stream)
        return error_system(errno, "cannot read it");
    take_descriptor(&copy);

    // The first version's magic is the same in both byte orders, but the size after it is not.
    file->description.big_endian =
        start[0] == '2' || (start[MAGIC_SIZE - 1] == 'E' && !start[MAGIC_SIZE]);
    struct fields fields =
        fields_over((struct bytes){start + MAGIC_SIZE, 8}, file->description.big_endian);
    uint64_t header_size = field_u64(&fields);
    if (header_size != PIPE_HEADER_SIZE && header_size != FILE_HEADER_SIZE &&
        header_size != FEATURELESS_HEADER_SIZE)
        return perf_malformed(MAGIC_SIZE,
                              "the size of its header is neither a file's nor a pipe's");
    if (header_size != PIPE_HEADER_SIZE)
        TRY(read_file_header(file, header_size));
    if (file->description.is_directory)
        return error_failure("it is one part of what perf record --threads wrote; join the parts "
                             "with: perf inject -i DIRECTORY -o perf.data");
    fseeko(file->stream, (off_t)file->offset, SEEK_SET);
    return NULL;
}

void perf_file_deinit(struct perf_file *file)
{
    perf_description_deinit(&file->description);
    if (file->stream)
        fclose(file->stream);
    vector_deinit(&file->record);
    vector_deinit(&file->inflated);
    ZSTD_freeDStream(file->inflater);
}

// Fills in all but the body, and returns the size of the whole record.
static size_t parse_header(const struct perf_file *file, const uint8_t *bytes,
                           struct perf_record *ret)
{
    struct fields fields = fields_over((struct bytes){bytes, sizeof(struct perf_event_header)},
                                       file->description.big_endian);
    ret->type = field_u32(&fields);
    ret->misc = (uint32_t)field_integer(&fields, 2);
    size_t size = field_integer(&fields, 2);
    ret->body = (struct bytes){bytes + sizeof(struct perf_event_header),
                               size - sizeof(struct perf_event_header)};
    return size;
}

static struct error *count_inflated(struct perf_file *file, size_t size)
{
    file->inflated_bytes += size;
    file->inflated_records++;
    uint64_t read = file->compressed_offset + file->compressed.pos;
    if (file->inflated_bytes <= INFLATED_BYTES_ALLOWANCE + INFLATED_BYTES_PER_BYTE * read &&
        file->inflated_records <= INFLATED_RECORDS_ALLOWANCE + INFLATED_RECORDS_PER_BYTE * read)
        return NULL;
    return error_failure("by offset %" PRIu64 " it expands to %s in %s records, which is past the "
                         "limit; if perf wrote it, record again without -z",
                         read, format_size(file->inflated_bytes).text,
                         format_count(file->inflated_records).text);
}

// All compressed records are one zstd stream, and the records in it straddle their boundaries.
// Leaves the type 0 if it takes more input to make a whole one.
static struct error *next_inflated(struct perf_file *file, struct perf_record *ret)
{
    struct buffer *inflated = &file->inflated;
    *ret = (struct perf_record){.offset = file->compressed_offset};
    while (file->inflater) {
        size_t left = inflated->count - file->inflated_used;
        if (left >= sizeof(struct perf_event_header)) {
            struct perf_record record = *ret;
            size_t size = parse_header(file, inflated->items + file->inflated_used, &record);
            if (size < sizeof(struct perf_event_header) || !record.type)
                return perf_malformed(
                    ret->offset, "a compressed record holds one of an impossible size or type");
            if (size <= left) {
                file->inflated_used += size;
                *ret = record;
                return count_inflated(file, size);
            }
        }
        vector_reserve(inflated, left + INFLATE_STEP);
        memmove(inflated->items, inflated->items + file->inflated_used, left);
        ZSTD_outBuffer out = {inflated->items, inflated->capacity, left};
        if (ZSTD_isError(ZSTD_decompressStream(file->inflater, &out, &file->compressed)))
            return perf_malformed(ret->offset, "a compressed record does not decompress");
        file->inflated_used = 0;
        inflated->count = out.pos;
        if (out.pos == left && file->compressed.pos == file->compressed.size)
            break;
    }
    return NULL;
}

// Leaves the type 0 at the end of the data.
static struct error *next_stored(struct perf_file *file, struct perf_record *ret)
{
    const size_t header_size = sizeof(struct perf_event_header);
    struct perf_record record = {.offset = file->offset};
    *ret = record;
    if (file->offset >= file->data_end)
        return NULL;
    vector_reserve(&file->record, UINT16_MAX);
    size_t got = fread(file->record.items, 1, header_size, file->stream);
    if (got < header_size) {
        file->is_cut |= got || file->data_end != UINT64_MAX;
        return NULL;
    }
    size_t size = parse_header(file, file->record.items, &record);
    if (size < header_size || !record.type || size > file->data_end - file->offset)
        // What follows the last record of an unfinished file can be anything.
        return file->is_cut
                   ? NULL
                   : perf_malformed(file->offset, "a record has an impossible size or type");
    if (fread(file->record.items + header_size, 1, record.body.size, file->stream) <
        record.body.size) {
        file->is_cut = true;
        return NULL;
    }
    file->offset += size;
    file->record.count = size;
    *ret = record;
    return NULL;
}

static bool skip_payload(struct perf_file *file, uint64_t size)
{
    if (size > minimum(file->data_end, (uint64_t)INT64_MAX) - file->offset)
        return false;
    file->offset += size;
    struct stat status;
    if (fstat(fileno(file->stream), &status) == 0 && file->offset > (uint64_t)status.st_size) {
        file->offset = (uint64_t)status.st_size;
        file->is_cut = true;
    }
    fseeko(file->stream, (off_t)file->offset, SEEK_SET);
    return true;
}

static bool start_inflating(struct perf_file *file, const struct perf_record *record,
                            struct fields *fields)
{
    // The second kind is padded, and so says how much of it is data.
    uint64_t size = record->type == RECORD_COMPRESSED_2 ? field_u64(fields) : fields->cursor.left;
    struct bytes data = cursor_bytes(&fields->cursor, size);
    if (!file->inflater) {
        file->inflater = ZSTD_createDStream();
        if (!file->inflater)
            out_of_memory(MIB);
        ZSTD_DCtx_setParameter(file->inflater, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    }
    file->compressed = (ZSTD_inBuffer){data.data, data.size};
    file->compressed_offset = record->offset;
    return !fields->cursor.overrun;
}

// False if it is malformed.
static bool take_own_record(struct perf_file *file, const struct perf_record *record, bool stored)
{
    struct perf_description *description = &file->description;
    struct fields fields = fields_over(record->body, description->big_endian), peek = fields;
    switch (record->type) {
    case RECORD_ATTRIBUTES: {
        field_u32(&peek);
        struct bytes attributes =
            cursor_bytes(&fields.cursor, field_u32(&peek) ?: PERF_ATTR_SIZE_VER0);
        return perf_add_event(description, attributes,
                              cursor_bytes(&fields.cursor, fields.cursor.left));
    }
    case RECORD_FEATURE: {
        uint64_t feature = field_u64(&fields);
        return perf_add_feature(description, feature,
                                cursor_bytes(&fields.cursor, fields.cursor.left));
    }
    case RECORD_BUILD_ID:
        return perf_add_build_id(
            description, (struct bytes){record->body.data - sizeof(struct perf_event_header),
                                        record->body.size + sizeof(struct perf_event_header)});
    case RECORD_EVENT_UPDATE:
        perf_update_event(description, record->body);
        return true;
    case RECORD_TRACING_DATA:
        return stored && skip_payload(file, field_u32(&fields));
    case RECORD_PROCESSOR_TRACE:
        file->trace_bytes += field_u64(&peek);
        return stored && skip_payload(file, field_u64(&fields));
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED_2:
        return stored && start_inflating(file, record, &fields);
    default:
        return true;
    }
}

struct error *perf_file_next(struct perf_file *file, struct perf_record *ret)
{
    for (;;) {
        TRY(next_inflated(file, ret));
        bool stored = !ret->type;
        if (stored)
            TRY(next_stored(file, ret));
        if (!ret->type) {
            file->is_cut |= file->inflated.count > file->inflated_used;
            return ferror(file->stream) ? error_system(errno, "cannot read it") : NULL;
        }
        if (ret->type < RECORD_ATTRIBUTES && !file->description.events.count)
            return perf_malformed(ret->offset, "a record comes before any event is described");
        if (ret->type < RECORD_ATTRIBUTES || ret->type == PERF_RECORD_FINISHED_ROUND)
            return NULL;
        if (!take_own_record(file, ret, stored))
            return perf_malformed(ret->offset, "one of perf's own records does not fit its size");
    }
}
