#include "import/perf/event_names.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>

#include "base/numbers.h"
#include "base/text.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define EVENT_TYPE_NAME_SIZE 64
#define MAX_NAME_SIZE 1024

void perf_name_config(struct perf_description *description, uint32_t type, uint64_t config,
                      struct bytes name)
{
    if (!name.size || !*name.data || name.size > MAX_NAME_SIZE)
        return;
    *vector_slot(&description->config_names, id_map_number(&description->configs, type, config)) =
        arena_format(&description->arena, "%.*s", (int)name.size, name.data);
}

void perf_add_event_types(struct perf_description *description, struct bytes entries)
{
    for (struct fields fields = fields_over(entries, description->big_endian);
         fields.cursor.left;) {
        uint64_t id = field_u64(&fields);
        // A pipe's record is cut after the name.
        size_t size = minimum(fields.cursor.left, (size_t)EVENT_TYPE_NAME_SIZE);
        perf_name_config(description, PERF_TYPE_TRACEPOINT, id, cursor_bytes(&fields.cursor, size));
    }
}

bool is_tracing_data(struct bytes data)
{
    return data.size >= strlen(TRACING_MAGIC) &&
           memcmp(data.data, TRACING_MAGIC, strlen(TRACING_MAGIC)) == 0;
}

// A format begins "name: sched_switch\nID: 316\n".
static void read_formats(struct perf_description *description, struct fields *fields,
                         const char *system)
{
    AUTO_VECTOR struct buffer start = {0};
    for (uint32_t left = field_u32(fields); left && !fields->cursor.overrun; left--) {
        struct bytes format = cursor_bytes(&fields->cursor, field_u64(fields));
        if (!format.size)
            continue;
        start.count = 0;
        buffer_append(&start, format.data, minimum(format.size, (size_t)MAX_NAME_SIZE));
        const char *text = buffer_text(&start), *id = strstr(text, "\nID: ");
        if (!id || !text_starts_with(text, "name: "))
            continue;
        text += strlen("name: ");
        AUTO_FREE char *name =
            text_format("%.*s:%.*s", NAME_MAX, system, (int)strcspn(text, "\n"), text);
        perf_name_config(description, PERF_TYPE_TRACEPOINT,
                         strtoull(id + strlen("\nID: "), NULL, 10), text_bytes(name));
    }
}

void perf_add_tracing_data(struct perf_description *description, struct bytes data)
{
    if (!is_tracing_data(data))
        return;
    struct fields fields = fields_over(data, false);
    cursor_bytes(&fields.cursor, strlen(TRACING_MAGIC));
    cursor_string(&fields.cursor); // Its version.
    fields.big_endian = field_integer(&fields, 1);
    field_integer(&fields, 1); // The size of a long,
    field_u32(&fields);        // and of a page.
    // The layouts of a ring's pages, and of its events.
    for (int i = 0; i < 2; i++) {
        cursor_string(&fields.cursor);
        cursor_bytes(&fields.cursor, field_u64(&fields));
    }
    read_formats(description, &fields, "ftrace");
    for (uint32_t left = field_u32(&fields); left && !fields.cursor.overrun; left--)
        read_formats(description, &fields, cursor_string(&fields.cursor));
}

// NULL if `config` is none that the kernel defines.
static const char *cache_event_name(struct arena *arena, uint32_t config)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const outcomes[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    uint32_t cache = config & UINT8_MAX, operation = config >> 8 & UINT8_MAX, result = config >> 16;
    if (cache >= ARRAY_COUNT(caches) || operation >= ARRAY_COUNT(outcomes) || result > 1)
        return NULL;
    return arena_format(arena, "%s-%s", caches[cache], outcomes[operation][result]);
}

const char *perf_event_name(struct perf_description *description, const struct perf_event *event)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
        "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
        "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
    if (event->name)
        return event->name;
    uint32_t listed = id_map_get(&description->configs, event->type, event->config);
    if (listed)
        return description->config_names.items[listed];
    if (event->type == PERF_TYPE_HARDWARE && event->config < ARRAY_COUNT(hardware))
        return hardware[event->config];
    if (event->type == PERF_TYPE_SOFTWARE && event->config < ARRAY_COUNT(software))
        return software[event->config];
    if (event->type == PERF_TYPE_TRACEPOINT)
        return arena_format(&description->arena, "tracepoint %" PRIu64, event->config);
    const char *name = event->type == PERF_TYPE_HW_CACHE && event->config <= UINT32_MAX
                           ? cache_event_name(&description->arena, (uint32_t)event->config)
                           : NULL;
    return name
               ?: arena_format(&description->arena, "event %u:%#" PRIx64, event->type,
                               event->config);
}
