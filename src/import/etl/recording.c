#include "import/etl/recording.h"

#include "base/progress.h"
#include "import/etl/packed_switches.h"
#include "os/file.h"

#define MAX_FILES 256
#define MAX_KEPT_BYTES (64 * MIB)
#define KEPT_PER_BYTE 16 // Twice what real files expand by.
// A stamp that is further than this outside its file's stated span is treated as damage.
#define MAX_STRAY_NS ((int64_t)(NS_PER_SECOND * 24 * 3600))
#define MAX_SPAN_NS (3650 * MAX_STRAY_NS)
// Files whose stamps and times of day agree this well were written in one boot.
#define MAX_DRIFT_NS ((int64_t)(2 * NS_PER_SECOND))
// A circular log that begins with a longer silence has overwritten its start.
#define MAX_OPENING_SILENCE_NS ((int64_t)NS_PER_SECOND)

void etl_recording_deinit(struct etl_recording *recording)
{
    vector_deinit(&recording->files);
    vector_deinit(&recording->runs);
    buffer_reader_deinit(&recording->reader);
    vector_deinit(&recording->kept);
}

static bool are_copies(const struct etl_file *a, const struct etl_file *b)
{
    bool are_same = a->size == b->size && a->start_filetime == b->start_filetime;
    uint8_t parts[2][16 * KIB];
    for (uint64_t offset = 0; are_same && offset < a->size; offset += sizeof(*parts)) {
        size_t size = file_read_part(a->fd, offset, parts[0], sizeof(*parts));
        are_same = file_read_at(b->fd, offset, parts[1], size) && !memcmp(parts[0], parts[1], size);
    }
    return are_same;
}

struct error *etl_recording_add(struct etl_recording *recording, int fd, const char *name)
{
    if (recording->files.count == MAX_FILES)
        return error_failure("a recording may have at most %d files; import fewer at a time",
                             MAX_FILES);
    struct recording_file file = {0};
    TRY(etl_file_init(&file.etl, fd, name));
    vector_for_each (other, &recording->files)
        if (are_copies(&other->etl, &file.etl))
            return error_failure("it is a copy of %s, and each event would count twice; give only "
                                 "one of them",
                                 other->etl.name);
    vector_push(&recording->files, file);
    return NULL;
}

static int64_t since_start_ns(const struct etl_recording *recording, uint64_t filetime)
{
    uint64_t units = filetime - minimum(filetime, recording->start_filetime);
    return (int64_t)minimum(units, (uint64_t)MAX_SPAN_NS / FILETIME_NS) * FILETIME_NS;
}

// Time 0 is the earliest start. The time of day is coarse, so it aligns only files that have no
// clock in common.
static void align_clocks(struct etl_recording *recording)
{
    const struct etl_file *earliest = &recording->files.items->etl;
    vector_for_each (file, &recording->files)
        if (file->etl.start_filetime < earliest->start_filetime)
            earliest = &file->etl;
    recording->start_filetime = earliest->start_filetime;
    struct etl_clock common = earliest->clock;
    vector_for_each (file, &recording->files) {
        struct etl_clock *clock = &file->etl.clock;
        int64_t start_ns = since_start_ns(recording, file->etl.start_filetime);
        file->end_ns = since_start_ns(recording, file->etl.end_filetime);
        if (clock->kind == common.kind && clock->ticks_per_second == common.ticks_per_second &&
            llabs(etl_clock_time_ns(&common, clock->origin) - start_ns) < MAX_DRIFT_NS) {
            *clock = common;
        } else {
            etl_clock_move_back(clock, start_ns);
            recording->clocks_differ = true;
        }
    }
}

static bool is_believable(const struct recording_file *file, uint64_t stamp, int64_t time_ns)
{
    return stamp && time_ns > -MAX_STRAY_NS &&
           time_ns < (file->end_ns ? file->end_ns + MAX_STRAY_NS : MAX_SPAN_NS);
}

enum record_step recording_step(const struct etl_recording *recording, struct cursor *records,
                                struct etl_record *record)
{
    struct bytes rest = {records->next, records->left};
    if (!record_parse(rest, record))
        return rest.size < RECORD_ALIGNMENT || integer_at(rest, 0, 4) == UINT32_MAX ? STEP_END
                                                                                    : STEP_DAMAGE;
    size_t size = record->whole.size;
    cursor_bytes(records, minimum(size + -size % RECORD_ALIGNMENT, rest.size));
    const struct recording_file *file = &recording->files.items[record->file];
    int64_t time_ns = etl_clock_time_ns(&file->etl.clock, record->stamp);
    if (!is_believable(file, record->stamp, time_ns))
        return record->stamp ? STEP_MISDATED_RECORD : STEP_RECORD;
    record->time_ns = time_ns;
    return STEP_RECORD;
}

struct survey {
    struct etl_recording *recording;
    record_visitor *visit;
    void *context;
    struct buffer records;
    int64_t earliest_ns, second_earliest_ns;
    int64_t first_event_ns; // Ignores headers, opening rundowns and what merging adds.
    bool is_continuous; // The recording has samples or switches, which are never silent for long.
};

static void survey_deinit(struct survey *survey)
{
    vector_deinit(&survey->records);
}

static void note_damage(struct recording_file *file, uint64_t offset)
{
    if (!file->damaged_parts++)
        file->first_damage_offset = offset;
}

static void note_time(struct survey *survey, int64_t time_ns)
{
    if (time_ns >= survey->second_earliest_ns)
        return;
    survey->second_earliest_ns = maximum(time_ns, survey->earliest_ns);
    survey->earliest_ns = minimum(time_ns, survey->earliest_ns);
}

static void note_event(struct survey *survey, const struct etl_record *record)
{
    survey->is_continuous |= record_is(record, KERNEL_SAMPLE) || record_is(record, KERNEL_SWITCH);
    if (record->time_ns >= survey->first_event_ns || record->kind == RECORD_CLASSIC ||
        (record->kind == RECORD_KERNEL && record->id >> 8 == 0) ||
        record_is(record, KERNEL_PROCESS_AT_START) || record_is(record, KERNEL_THREAD_AT_START) ||
        record_is(record, KERNEL_IMAGE_AT_START) || record_is(record, KERNEL_INTERVAL_AT_START))
        return;
    survey->first_event_ns = record->time_ns;
}

static void note_packed_switches(const struct etl_file *file, const struct etl_record *record,
                                 struct record_run *run)
{
    struct packed_switches switches = packed_switches_over(record->payload, file->build);
    struct packed_switch first;
    if (run->is_packed || !packed_switches_next(&switches, &first))
        return;
    run->is_packed = true;
    run->first_tid = first.old_tid;
    run->first_ns = etl_clock_time_ns(&file->clock, first.stamp);
}

static void add_run(struct survey *survey, struct record_run run, struct bytes kept)
{
    run.kept = kept;
    run.number = (uint32_t)survey->recording->runs.count;
    vector_push(&survey->recording->runs, run);
}

static struct bytes keep_if_cheap(struct etl_recording *recording, const struct etl_buffer *buffer,
                                  struct bytes records)
{
    if (!(buffer->flags & BUFFER_COMPRESSED))
        return (struct bytes){0};
    // A single allocation can use huge pages, and only the part that is used takes memory.
    if (!recording->kept.items)
        vector_reserve(&recording->kept,
                       minimum(KEPT_PER_BYTE * recording->files.items->etl.size, MAX_KEPT_BYTES));
    if (recording->kept.count + records.size > recording->kept.capacity)
        return (struct bytes){0};
    buffer_append(&recording->kept, records.data, records.size);
    return (struct bytes){recording->kept.items + recording->kept.count - records.size,
                          records.size};
}

// Returns false if the buffer is damaged.
static bool survey_records(struct survey *survey, uint16_t file, const struct etl_buffer *buffer)
{
    struct etl_recording *recording = survey->recording;
    struct record_run run = {*buffer, .file = file}, packed = run;
    struct etl_record record = {.cpu = buffer->cpu, .file = file};
    struct cursor rest = cursor_over(buffer_bytes(&survey->records));
    uint64_t count = 0;
    enum record_step step;
    while ((step = recording_step(recording, &rest, &record)) < STEP_END) {
        if (!count++)
            run.first_ns = record.time_ns;
        recording->misdated_records += step == STEP_MISDATED_RECORD;
        note_time(survey, record.time_ns);
        note_event(survey, &record);
        if (record_is(&record, KERNEL_PACKED_SWITCHES))
            note_packed_switches(&recording->files.items[file].etl, &record, &packed);
        survey->visit(survey->context, &record);
    }
    recording->records += count;
    struct bytes kept = keep_if_cheap(recording, buffer, buffer_bytes(&survey->records));
    if (packed.is_packed)
        add_run(survey, packed, kept);
    if (count)
        add_run(survey, run, kept);
    return step == STEP_END && survey->records.count == buffer->used_size - BUFFER_HEADER_SIZE;
}

static struct error *survey_buffer(struct survey *survey, struct recording_file *file,
                                   const struct etl_buffer *buffer)
{
    struct etl_recording *recording = survey->recording;
    recording->bytes += buffer->used_size;
    if (recording->bytes > recording->max_bytes)
        return error_failure("it expands to more than %s, the limit for its size; no recording "
                             "does that, so check where it came from",
                             format_size(recording->max_bytes).text);
    TRY(buffer_read(&recording->reader, &file->etl, buffer, &survey->records));
    file->buffers++;
    recording->compressed_buffers += (buffer->flags & BUFFER_COMPRESSED) != 0;
    bool is_whole = survey_records(survey, (uint16_t)(file - recording->files.items), buffer);
    if (buffer->stored_size > file->etl.size - buffer->offset)
        file->is_cut = true;
    else if (!is_whole)
        note_damage(file, buffer->offset);
    return NULL;
}

static struct error *survey_file(struct survey *survey, struct recording_file *file)
{
    const struct etl_file *etl = &file->etl;
    for (uint64_t offset = 0; offset < etl->size;) {
        progress_update("surveying the recording", offset, etl->size);
        struct etl_buffer buffer;
        if (etl_file_buffer_at(etl, offset, &buffer)) {
            TRY(survey_buffer(survey, file, &buffer));
            offset += buffer.stored_size;
            continue;
        }
        bool is_blank;
        uint64_t next = etl_file_find_buffer(etl, offset, &is_blank);
        if (etl->size - offset < BUFFER_HEADER_SIZE)
            file->is_cut = true;
        else if (!is_blank || next < etl->size)
            note_damage(file, offset);
        offset = next;
    }
    file->is_cut |=
        etl_file_is_sequential(etl) && !file->damaged_parts && file->buffers < etl->buffers_written;
    return NULL;
}

static int by_first_time(const void *left, const void *right)
{
    const struct record_run *a = left, *b = right;
    return three_way(a->first_ns, b->first_ns) ?: three_way(a->number, b->number);
}

static void order_runs(struct etl_recording *recording, int64_t shift_ns)
{
    vector_sort(&recording->runs, by_first_time);
    AUTO_VECTOR VECTOR(struct record_run *) last_packed = {0}; // By CPU.
    vector_for_each (run, &recording->runs) {
        run->first_ns = maximum(run->first_ns + shift_ns, INT64_C(0));
        if (run->is_packed) {
            struct record_run **last = vector_slot(&last_packed, run->buffer.cpu);
            if (*last)
                (*last)->next_tid = run->first_tid;
            *last = run;
            run->next_tid = NO_ID;
        } else if (run->buffer.flags & (BUFFER_LOST_EVENTS | BUFFER_LOST_BUFFER)) {
            recording->last_loss_ns = (uint64_t)run->first_ns;
            if (!recording->buffers_after_loss++)
                recording->first_loss_ns = recording->last_loss_ns;
        }
    }
}

static int64_t choose_shift_ns(const struct survey *survey)
{
    // An in-memory session can have records from before its file's start. A single such record is
    // treated as damage.
    if (survey->second_earliest_ns < 0)
        return -survey->earliest_ns;
    bool may_wrap = false;
    vector_for_each (file, &survey->recording->files)
        may_wrap |= !etl_file_is_sequential(&file->etl);
    return may_wrap && survey->is_continuous && survey->first_event_ns > MAX_OPENING_SILENCE_NS
               ? -survey->first_event_ns
               : 0;
}

struct error *etl_recording_survey(struct etl_recording *recording, record_visitor *visit,
                                   void *context, int64_t *ret_shift_ns)
{
    CLEANUP(survey_deinit)
    struct survey survey = {recording, visit, context, .first_event_ns = INT64_MAX};
    align_clocks(recording);
    vector_for_each (file, &recording->files) {
        struct error *err = survey_file(&survey, file);
        if (err)
            return recording->files.count > 1 ? error_context(err, "%s", file->etl.name) : err;
    }
    int64_t shift_ns = *ret_shift_ns = choose_shift_ns(&survey);
    recording->start_filetime -= (uint64_t)(shift_ns / (int64_t)FILETIME_NS);
    vector_for_each (file, &recording->files) {
        etl_clock_move_back(&file->etl.clock, shift_ns);
        file->end_ns = file->end_ns ? maximum(file->end_ns + shift_ns, INT64_C(0)) : 0;
    }
    order_runs(recording, shift_ns);
    return NULL;
}
