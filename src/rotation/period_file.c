#include "rotation/period_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/numbers.h"
#include "base/utc_time.h"
#include "os/file.h"

#define ENDING ".tide"
#define TIME_PATTERN "[0-9]*-*-*T*-*-*.*Z"
#define TIME_LENGTH strlen("2026-03-01T12-00-05.250Z")
#define PERIOD_PREFIX "period_"
#define MAX_FIRST_CHUNK_SIZE MIB

static const struct {
    const char *name;
    size_t offset;
} numbers[] = {
    {PERIOD_PREFIX "of", offsetof(struct period_header, recording)},
    {PERIOD_PREFIX "offset_ns", offsetof(struct period_header, offset_ns)},
    {PERIOD_PREFIX "state_type", offsetof(struct period_header, state_type)},
    {"start_unix_ns", offsetof(struct period_header, start_unix_ns)},
};

void period_header_write(const struct period_header *header, struct trace_writer *writer)
{
    trace_write_property(writer, PERIOD_PREFIX "file", header->name);
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        trace_write_number_property(writer, numbers[i].name,
                                    *(const uint64_t *)((const char *)header + numbers[i].offset));
}

bool is_period_property(const char *name)
{
    return text_starts_with(name, PERIOD_PREFIX) || text_equal(name, "start_unix_ns");
}

struct header_reading {
    struct period_header *header;
    bool is_extract; // An extract has its period's properties, but not all of its rows.
};

static bool read_property(void *context, const union trace_row *row)
{
    struct header_reading *reading = context;
    const struct trace_property *property = &row->property;
    reading->is_extract |= text_equal(property->name, "extract");
    if (text_equal(property->name, PERIOD_PREFIX "file"))
        snprintf(reading->header->name, sizeof(reading->header->name), "%s", property->value);
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        if (text_equal(property->name, numbers[i].name))
            *(uint64_t *)((char *)reading->header + numbers[i].offset) =
                strtoull(property->value, NULL, 10);
    return true;
}

// Reads only the first chunk. A reader on the whole file would first check every chunk.
bool period_header_read(int fd, struct period_header *ret)
{
    *ret = (struct period_header){0};
    struct trace_chunk chunk;
    if (!file_read_at(fd, sizeof(struct file_header), &chunk.header, sizeof(chunk.header)) ||
        chunk.header.table != TRACE_PROPERTIES || chunk.header.stored_size > MAX_FIRST_CHUNK_SIZE)
        return false;
    size_t size = TRACE_START_SIZE + chunk.header.stored_size;
    AUTO_VECTOR struct buffer start = {0};
    start.count = file_read_part(fd, 0, buffer_room(&start, size), size);
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = trace_reader_create_live();
    if (!succeeds(trace_reader_receive(reader, buffer_bytes(&start), "the trace")) ||
        !trace_reader_next_chunk(reader, &chunk) || chunk.header.table != TRACE_PROPERTIES)
        return false;
    struct header_reading reading = {ret};
    trace_reader_decode(reader, &chunk, read_property, &reading);
    return *ret->name && ret->recording && !reading.is_extract;
}

// Replaces colons, which Windows and scp treat specially.
struct short_text period_time_text(uint64_t start_unix_ns)
{
    struct short_text time = format_utc_ms(start_unix_ns);
    for (char *colon; (colon = strchr(time.text, ':'));)
        *colon = '-';
    return time;
}

char *period_name(const char *session, uint64_t start_unix_ns)
{
    return text_format("%s-%s" ENDING, session, period_time_text(start_unix_ns).text);
}

const char *period_time_in_name(const char *name)
{
    size_t length = strlen(name), ending = TIME_LENGTH + strlen(ENDING);
    const char *time = length > ending ? name + length - ending : NULL;
    return time && time[-1] == '-' && fnmatch(TIME_PATTERN ENDING, time, 0) == 0 ? time : NULL;
}

bool period_name_is_of(const char *name, const char *session)
{
    const char *time = period_time_in_name(name);
    return time && (size_t)(time - name) == strlen(session) + 1 && text_starts_with(name, session);
}

int list_trace_names(int folder_fd, struct arena *arena, struct text_vector *ret)
{
    AUTO_CLOSE int fd = openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return errno;
    take_descriptor(&fd);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (text_ends_with(entry->d_name, ENDING))
            vector_push(ret, arena_copy_text(arena, entry->d_name));
    closedir(folder);
    return 0;
}
