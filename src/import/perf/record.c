#include "import/perf/record.h"

#include <linux/perf_event.h>

#include "base/numbers.h"
#include "os/linux_abi.h"

// Newer than some of the headers that we build with.
#define BRANCH_COUNTERS (UINT64_C(1) << 19)

#define WORD sizeof(uint64_t)

static size_t words_for(uint64_t sample_type, uint64_t fields)
{
    return (size_t)__builtin_popcountll(sample_type & fields);
}

// Which event a record is from has to be found before its layout is known, so perf sees to it that
// the id is in the same place for all of them. The records that perf makes up have id 0.
static size_t find_event(const struct perf_description *description,
                         const struct perf_record *record)
{
    uint64_t type = description->events.items[0].sample_type;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (description->events.count == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
        !(is_sample || description->events.items[0].has_sample_id))
        return 0;
    size_t words = 0;
    if (!(type & PERF_SAMPLE_IDENTIFIER))
        words = words_for(type, is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                PERF_SAMPLE_ADDR
                                          : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    struct fields fields = fields_over(record->body, description->big_endian);
    cursor_bytes(&fields.cursor, is_sample ? words * WORD : record->body.size - (words + 1) * WORD);
    uint64_t id = field_u64(&fields);
    uint32_t number = id_map_get(&description->events_by_id, 0, id);
    return number ? number - 1 : is_sample && id ? SIZE_MAX : 0;
}

static uint64_t word_if(struct fields *fields, bool present)
{
    return present ? field_u64(fields) : 0;
}

static void read_thread_and_time(struct fields *fields, uint64_t type, struct perf_origin *origin)
{
    if (type & PERF_SAMPLE_TID) {
        origin->pid = field_u32(fields);
        origin->tid = field_u32(fields);
    }
    origin->time = word_if(fields, type & PERF_SAMPLE_TIME);
}

static void read_ids_and_cpu(struct fields *fields, uint64_t type, struct perf_origin *origin)
{
    cursor_bytes(&fields->cursor, words_for(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID) * WORD);
    if (type & PERF_SAMPLE_CPU) {
        origin->cpu = field_u32(fields);
        field_u32(fields);
    }
}

static struct fields read_counts(struct fields *fields, uint64_t format)
{
    size_t times =
        words_for(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    size_t each = 1 + words_for(format, PERF_FORMAT_ID | READ_FORMAT_LOST);
    if (!(format & PERF_FORMAT_GROUP))
        return field_array(fields, each + times, WORD);
    uint64_t count = field_u64(fields);
    cursor_bytes(&fields->cursor, times * WORD);
    return field_array(fields, count, each * WORD);
}

static struct fields read_branches(struct fields *fields, uint64_t branch_type)
{
    uint64_t count = field_u64(fields);
    word_if(fields, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    struct fields branches = field_array(fields, count, sizeof(struct perf_branch_entry));
    if (branch_type & BRANCH_COUNTERS)
        field_array(fields, count, WORD);
    return branches;
}

// Since Linux 6.16, a BPF program writes the off-CPU sample as the raw data of another.
static void read_off_cpu_sample(struct fields raw, struct perf_sample *sample)
{
    sample->origin.pid = field_u32(&raw);
    sample->origin.tid = field_u32(&raw);
    sample->period = field_u64(&raw);
    sample->callchain = field_array(&raw, field_u64(&raw), WORD);
    struct fields chain = sample->callchain;
    field_u64(&chain);
    sample->ip = field_u64(&chain);
}

static void read_user_state(struct fields *fields, const struct perf_event *event,
                            struct perf_sample *sample)
{
    sample->abi = word_if(fields, event->sample_type & PERF_SAMPLE_REGS_USER);
    if (sample->abi)
        sample->registers =
            field_array(fields, words_for(event->user_register_mask, UINT64_MAX), WORD);
    uint64_t room = word_if(fields, event->sample_type & PERF_SAMPLE_STACK_USER);
    sample->stack = cursor_bytes(&fields->cursor, room);
    uint64_t used = word_if(fields, room);
    sample->stack.size = minimum(sample->stack.size, used);
    sample->stack_is_full = used && used >= room;
}

bool perf_parse_sample(const struct perf_description *description, const struct perf_record *record,
                       struct perf_sample *ret)
{
    *ret = (struct perf_sample){.origin = {find_event(description, record), .cpu = PERF_NO_CPU}};
    if (ret->origin.event == SIZE_MAX)
        return false;
    const struct perf_event *event = &description->events.items[ret->origin.event];
    uint64_t type = event->sample_type;
    struct fields fields = fields_over(record->body, description->big_endian);
    word_if(&fields, type & PERF_SAMPLE_IDENTIFIER);
    ret->ip = word_if(&fields, type & PERF_SAMPLE_IP);
    read_thread_and_time(&fields, type, &ret->origin);
    word_if(&fields, type & PERF_SAMPLE_ADDR);
    read_ids_and_cpu(&fields, type, &ret->origin);
    ret->period = word_if(&fields, type & PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        ret->counts = read_counts(&fields, event->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        ret->callchain = field_array(&fields, field_u64(&fields), WORD);
    if (type & PERF_SAMPLE_RAW) {
        struct fields raw = field_array(&fields, field_u32(&fields), 1);
        if (perf_event_is_off_cpu(event))
            read_off_cpu_sample(raw, ret);
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        ret->branches = read_branches(&fields, event->branch_sample_type);
    read_user_state(&fields, event, ret);
    return !fields.cursor.overrun;
}

bool perf_parse_origin(const struct perf_description *description, const struct perf_record *record,
                       struct perf_origin *ret)
{
    if (record->type == PERF_RECORD_SAMPLE) {
        struct perf_sample sample;
        bool valid = perf_parse_sample(description, record, &sample);
        *ret = sample.origin;
        return valid;
    }
    *ret = (struct perf_origin){find_event(description, record), .cpu = PERF_NO_CPU};
    const struct perf_event *event = &description->events.items[ret->event];
    uint64_t type = event->has_sample_id ? event->sample_type : 0;
    size_t size = WORD * words_for(type, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                             PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                             PERF_SAMPLE_IDENTIFIER);
    struct fields fields = fields_over(record->body, description->big_endian);
    cursor_bytes(&fields.cursor, record->body.size - size);
    read_thread_and_time(&fields, type, ret);
    read_ids_and_cpu(&fields, type, ret);
    return !fields.cursor.overrun;
}
