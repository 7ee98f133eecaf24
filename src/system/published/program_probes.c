// The areas are read, not mapped: reading a hole does not fill it, and costs the program nothing.
#include "system/published/program_probes.h"

#include <stdio.h>

#include "abi/probe_area.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/file.h"
#include "system/processes.h"
#include "system/published/program_catalog.h"

struct area {
    uint64_t offset;
    uint32_t index;
    struct kt_probe_area_header header;
    char thread[TASK_NAME_SIZE];
};

struct areas VECTOR_OF(struct area);

static void list_areas(const struct program_memory *memory, struct areas *ret)
{
    uint32_t count = memory->header->segment_count;
    for (uint32_t i = 0; i < minimum(count, (uint32_t)KT_MAX_SEGMENTS); i++) {
        union kt_segment segment = {.word = memory->header->segments[i]};
        struct area area = {(uint64_t)segment.offset * KT_SEGMENT_UNIT, i};
        if (segment.kind == KT_SEGMENT_PROBES && area.offset >= KT_HEADER_SIZE &&
            file_read_at(memory->fd, area.offset + offsetof(struct kt_probe_area, header),
                         &area.header, sizeof(area.header)))
            vector_push(ret, area);
    }
}

// A thread often names itself after its first pass. An area that several threads have used has no
// thread id.
static void name_thread(const struct program_memory *memory, struct area *area)
{
    struct kt_probe_area_header *header = &area->header;
    struct task_status status;
    bool running = task_read_status((pid_t)header->tid, &status) && status.pid == memory->pid;
    snprintf(area->thread, sizeof(area->thread), "%.15s",
             running ? status.name : header->thread_name);
    if (header->thread_count > 1) {
        header->tid = 0;
        snprintf(area->thread, sizeof(area->thread), "[several]");
    }
}

static uint64_t record_offset(const struct area *area, unsigned number, bool baseline)
{
    return area->offset + number * sizeof(struct kt_probe_record) +
           (baseline ? offsetof(struct kt_probe_area, baselines)
                     : offsetof(struct kt_probe_area, records));
}

static bool read_record(const struct program_memory *memory, const struct area *area,
                        unsigned number, bool baseline, struct kt_probe_record *ret)
{
    struct kt_probe_hot_fields hot = {0};
    uint64_t hot_offset =
        area->offset + offsetof(struct kt_probe_area, hot_fields) + number * sizeof(hot);
    if (!file_read_at(memory->fd, record_offset(area, number, baseline), ret, sizeof(*ret)) ||
        (!baseline && !file_read_at(memory->fd, hot_offset, &hot, sizeof(hot))))
        return false;
    kt_record_add_latest(ret, hot.latest);
    return true;
}

static void visit_threads(const struct program_memory *memory, const struct areas *areas,
                          unsigned number, struct probe_reading reading, probe_visitor *visitor,
                          void *context)
{
    struct kt_probe_record record = {0}, baseline;
    reading.record = &record;
    reading.key = number;
    visitor(context, &reading);
    reading.baseline = memory->header->probe_resets ? &baseline : NULL;
    vector_for_each (area, areas) {
        // In this order, the record is never behind its baseline.
        if (!area->header.used[number] ||
            (reading.baseline && !read_record(memory, area, number, true, &baseline)) ||
            !read_record(memory, area, number, false, &record))
            continue;
        reading.key = (area->index + 1) * KT_MAX_PROBES + number;
        reading.tid = area->header.tid;
        reading.thread = area->thread;
        visitor(context, &reading);
    }
}

size_t program_probes_visit(const struct program_memory *memory, probe_visitor *visitor,
                            void *context)
{
    if (!memory->header->claimed_numbers[KT_ENTRY_PROBE])
        return 0;
    AUTO_VECTOR struct areas areas = {0};
    list_areas(memory, &areas);
    struct kt_calibration calibrations[2] = {0};
    vector_for_each (area, &areas) {
        name_thread(memory, area);
        for (size_t mode = 0; mode < ARRAY_COUNT(calibrations); mode++)
            kt_calibration_add_(&calibrations[mode], &area->header.calibrations[mode]);
    }
    char owner[sizeof(memory->header->name) + 1] = "";
    memcpy(owner, memory->header->name, sizeof(memory->header->name));

    size_t count = 0;
    struct catalog_entry entry;
    bool visited[KT_MAX_PROBES] = {0};
    for (unsigned id = 1, limit = catalog_limit(memory); id < limit; id++) {
        unsigned number = memory->header->numbers[id] + 1U;
        if (number < KT_FIRST_PROBE || number >= KT_MAX_PROBES ||
            !catalog_read(memory, id, &entry) || entry.heading.kind != KT_ENTRY_PROBE ||
            visited[number])
            continue;
        visited[number] = true;
        count++;
        bool fast = entry.heading.level;
        struct probe_reading reading = {.origin = memory->inode,
                                        .name = entry.provider,
                                        .description = entry.name,
                                        .fast = fast,
                                        .owner = owner,
                                        .pid = (uint32_t)memory->pid,
                                        .cpu = PROBE_NO_CPU,
                                        .thread = "",
                                        .calibration = calibrations[fast]};
        visit_threads(memory, &areas, number, reading, visitor, context);
    }
    return count;
}

void program_probes_reset(const struct program_memory *memory)
{
    AUTO_VECTOR struct areas areas = {0};
    list_areas(memory, &areas);
    struct kt_probe_record record;
    vector_for_each (area, &areas)
        for (unsigned number = KT_FIRST_PROBE; number < KT_MAX_PROBES; number++)
            if (area->header.used[number] && read_record(memory, area, number, false, &record) &&
                pwrite(memory->fd, &record, sizeof(record),
                       (off_t)record_offset(area, number, true)) < 0)
                return;
    memory->header->probe_resets++;
}

const char *program_probes_caveat(const struct program_memory *memory)
{
    const struct kt_memory *header = memory->header;
    uint32_t probes = header->claimed_numbers[KT_ENTRY_PROBE];
    if (probes > KT_MAX_PROBES - KT_FIRST_PROBE)
        return "has over 2,046 probes, and the rest are not counted; leave some out with "
               "-DPERFORMANCE=0";
    if (probes && (header->uncounted_passes || header->private_segments))
        return "could not share the memory for some threads' probes, so their passes are missing; "
               "raise its ulimit -v and -f";
    return NULL;
}
