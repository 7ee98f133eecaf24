#include "import/perf/file.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "import/perf/event_names.h"
#include "os/file.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define FEATURELESS_HEADER_SIZE 72
#define FEATURE_WORDS 4
#define PERF_FEATURES_READ 32
#define MAX_SECTION_SIZE (64 * MIB)
#define INFLATE_STEP (256 * KIB)
// The limits on decompressed records: an allowance, plus a share for each byte read. Copies of one
// stack compress very well, but the time in each record does not.
#define INFLATED_BYTES_ALLOWANCE (256 * MIB)
#define INFLATED_BYTES_PER_BYTE 8192
#define INFLATED_RECORDS_ALLOWANCE 1000000
#define INFLATED_RECORDS_PER_BYTE 8
#define MAX_WINDOW_LOG 27 // What zstd's highest level uses.

// perf's own records, which are numbered from 64.
enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_EVENT_TYPE = 65,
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

static void read_before_data(struct perf_file *file, struct section records)
{
    if (records.offset > INT64_MAX || records.size > INT64_MAX - records.offset)
        return;
    file->later_offset = file->offset;
    file->later_end = file->data_end;
    file->offset = records.offset;
    file->data_end = records.offset + records.size;
}

static struct error *read_feature(struct perf_file *file, unsigned feature, struct section section)
{
    bool is_simpleperfs = feature == SIMPLEPERF_FEATURE_FILES ||
                          feature == SIMPLEPERF_FEATURE_FILES_2 ||
                          feature == SIMPLEPERF_FEATURE_META_INFO;
    if (feature == SIMPLEPERF_FEATURE_FIRST_MAPPINGS)
        read_before_data(file, section);
    if (feature >= PERF_FEATURES_READ && !is_simpleperfs)
        return NULL;
    AUTO_VECTOR struct buffer contents = {0};
    if (!read_section(file, section, &contents))
        file->lacks_trailer = true;
    else if (!(is_simpleperfs ? simpleperf_add_feature : perf_add_feature)(
                 &file->description, feature, buffer_bytes(&contents)))
        return perf_malformed(section.offset,
                              "a section of its header is too short for its contents");
    return NULL;
}

// After the data comes a section for each feature whose bit is set, in order.
static struct error *read_features(struct perf_file *file, const uint64_t bits[FEATURE_WORDS])
{
    AUTO_VECTOR struct buffer entry = {0};
    struct section place = {file->data_end, sizeof(struct section)};
    for (unsigned feature = 0; feature < 64 * FEATURE_WORDS; feature++) {
        if (!(bits[feature / 64] >> feature % 64 & 1))
            continue;
        if (!read_section(file, place, &entry)) {
            file->lacks_trailer = true;
            break;
        }
        struct fields fields = fields_over(buffer_bytes(&entry), file->description.big_endian);
        TRY(read_feature(file, feature, field_section(&fields)));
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
    struct section event_types = field_section(&fields);
    uint64_t features[FEATURE_WORDS];
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        features[i] = field_u64(&fields);
    // The bitmap is of longs, so a big-endian machine of 32 bits has the halves the other way.
    if (file->description.big_endian && !(uint32_t)features[0])
        features[0] >>= 32;

    TRY(read_events(file, events, entry_size));
    if (read_section(file, event_types, &header))
        perf_add_event_types(&file->description, buffer_bytes(&header));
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

// A pipe can describe a thing long after its first use: perf inject adds a build ID only at the
// first sample in that binary. So the descriptions are read in a pass of their own.
static struct error *look_ahead(struct perf_file *file)
{
    fseeko(file->stream, PIPE_HEADER_SIZE, SEEK_SET);
    file->is_looking_ahead = true;
    struct perf_record record;
    do
        TRY(perf_file_next(file, &record));
    while (record.type);
    file->is_looking_ahead = file->has_begun = file->is_cut = false;
    file->has_looked_ahead = true;
    file->offset = PIPE_HEADER_SIZE;
    file->trace_bytes = file->pieces.count = 0;
    return NULL;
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
    TRY(header_size == PIPE_HEADER_SIZE ? look_ahead(file) : read_file_header(file, header_size));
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
    vector_deinit(&file->pieces);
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
    if (is_simpleperf_record(ret->type))
        size |= (size_t)ret->misc << 16;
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
            if (size < sizeof(struct perf_event_header) || size > MAX_SECTION_SIZE || !record.type)
                return perf_malformed(
                    ret->offset, "a compressed record holds one of an impossible size or type");
            if (size <= left) {
                file->inflated_used += size;
                *ret = record;
                return count_inflated(file, size);
            }
        }
        vector_reserve(inflated, left + INFLATE_STEP);
        if (file->inflated_used)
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
    if (file->offset >= file->data_end && file->later_end) {
        file->offset = file->later_offset;
        file->data_end = file->later_end;
        file->later_end = 0;
        fseeko(file->stream, (off_t)file->offset, SEEK_SET);
    }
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
    if (size < header_size || size > MAX_SECTION_SIZE || !record.type ||
        size > file->data_end - file->offset)
        // What follows the last record of an unfinished file can be anything.
        return file->is_cut
                   ? NULL
                   : perf_malformed(file->offset, "a record has an impossible size or type");
    vector_reserve(&file->record, size);
    record.body.data = file->record.items + header_size;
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

// Returns false if the record is malformed.
static bool take_description(struct perf_description *description, const struct perf_record *record)
{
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
    case RECORD_EVENT_TYPE:
        perf_add_event_types(description, record->body);
        return true;
    default:
        return !is_simpleperf_record(record->type) ||
               simpleperf_add_record(description, record->type, record->body);
    }
}

// perf's tracing data follows the record. An old simpleperf puts it inside.
static bool take_tracing_data(struct perf_file *file, struct fields *fields, bool stored)
{
    uint32_t size = field_u32(fields);
    struct bytes inside = cursor_bytes(&fields->cursor, fields->cursor.left);
    AUTO_VECTOR struct buffer after = {0};
    if (is_tracing_data(inside)) {
        perf_add_tracing_data(&file->description, inside);
        return true;
    }
    if (stored && !file->has_looked_ahead &&
        read_section(file, (struct section){file->offset, size}, &after))
        perf_add_tracing_data(&file->description, buffer_bytes(&after));
    return stored && skip_payload(file, size);
}

static bool join_pieces(struct perf_file *file)
{
    struct perf_record whole;
    size_t size = file->pieces.count;
    file->pieces.count = 0;
    return size >= sizeof(struct perf_event_header) &&
           parse_header(file, file->pieces.items, &whole) <= size && whole.body.size < size &&
           take_description(&file->description, &whole);
}

// Returns false if the record is malformed.
static bool take_own_record(struct perf_file *file, const struct perf_record *record, bool stored)
{
    struct fields fields = fields_over(record->body, file->description.big_endian), peek = fields;
    switch (record->type) {
    case RECORD_TRACING_DATA:
        return take_tracing_data(file, &fields, stored);
    case RECORD_PROCESSOR_TRACE:
        file->trace_bytes += field_u64(&peek);
        return stored && skip_payload(file, field_u64(&fields));
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED_2:
        return stored && (file->is_looking_ahead || start_inflating(file, record, &fields));
    case SIMPLEPERF_RECORD_SPLIT:
        if (file->pieces.count + record->body.size > MAX_SECTION_SIZE)
            return false;
        vector_reserve(&file->pieces, 1);
        buffer_append(&file->pieces, record->body.data, record->body.size);
        return true;
    case SIMPLEPERF_RECORD_SPLIT_END:
        return join_pieces(file);
    default:
        return (stored && file->has_looked_ahead) || take_description(&file->description, record);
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
        if (ret->type < RECORD_ATTRIBUTES && !file->has_begun) {
            perf_settle_events(&file->description);
            file->has_begun = true;
        }
        if (ret->type < RECORD_ATTRIBUTES || ret->type == PERF_RECORD_FINISHED_ROUND)
            return NULL;
        if (!take_own_record(file, ret, stored))
            return perf_malformed(ret->offset, "one of perf's own records does not fit its size");
    }
}
