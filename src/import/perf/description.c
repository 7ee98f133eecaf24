#include "import/perf/description.h"

#include <linux/perf_event.h>

#include "base/numbers.h"
#include "base/text.h"
#include "import/perf/event_names.h"

#define MAX_EVENTS 4096
#define FULL_BUILD_ID_SIZE 20
// In a build ID record's `misc`: the byte after the ID is its size.
#define BUILD_ID_HAS_SIZE (1 << 15)
#define UPDATE_NAME 2
#define CLOCK_DATA_VERSION 1

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_MODEL = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CPU_CAPABILITIES = 28,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_PMU_CAPABILITIES = 31,
};

// Positions among the attribute's one-bit fields.
enum attribute_flag {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_EXCLUDE_USER_CHAIN = 22,
    FLAG_USE_CLOCK_ID = 25,
    FLAG_CONTEXT_SWITCH = 26,
    FLAG_BUILD_ID = 34,
};

void perf_description_deinit(struct perf_description *description)
{
    vector_deinit(&description->events);
    id_map_deinit(&description->events_by_id);
    id_map_deinit(&description->configs);
    vector_deinit(&description->config_names);
    simpleperf_deinit(&description->simpleperf);
    string_pool_deinit(&description->paths);
    vector_deinit(&description->build_ids);
    arena_deinit(&description->arena);
}

bool perf_add_event(struct perf_description *description, struct bytes attributes, struct bytes ids)
{
    if (attributes.size < PERF_ATTR_SIZE_VER0 || description->events.count == MAX_EVENTS)
        return false;
    // Fields that an older attribute lacks read as zero.
    bool big_endian = description->big_endian;
    struct fields fields = fields_over(attributes, big_endian);
    struct perf_event event = {.type = field_u32(&fields)};
    field_u32(&fields);
    event.config = field_u64(&fields);
    event.period_or_frequency = field_u64(&fields);
    event.sample_type = field_u64(&fields);
    event.read_format = field_u64(&fields);
    uint64_t flags = field_u64(&fields);
    // A big-endian compiler hands out bit-fields from the other end.
#define HAS_FLAG(bit) (flags >> (big_endian ? 63 - (bit) : (bit)) & 1)
    event.excludes_kernel = HAS_FLAG(FLAG_EXCLUDE_KERNEL);
    event.inherits = HAS_FLAG(FLAG_INHERIT);
    event.is_frequency = HAS_FLAG(FLAG_FREQUENCY);
    event.has_sample_id = HAS_FLAG(FLAG_SAMPLE_ID_ALL);
    description->asks_for_build_ids |= HAS_FLAG(FLAG_BUILD_ID);
    event.excludes_user_chain = HAS_FLAG(FLAG_EXCLUDE_USER_CHAIN);
    event.records_switches = HAS_FLAG(FLAG_CONTEXT_SWITCH);
    description->has_clock_id = HAS_FLAG(FLAG_USE_CLOCK_ID);
#undef HAS_FLAG
    cursor_bytes(&fields.cursor, offsetof(struct perf_event_attr, branch_sample_type) -
                                     offsetof(struct perf_event_attr, wakeup_events));
    event.branch_sample_type = field_u64(&fields);
    event.user_register_mask = field_u64(&fields);
    field_u32(&fields);
    description->clock_id = (int32_t)field_u32(&fields);
    cursor_bytes(&fields.cursor, offsetof(struct perf_event_attr, sample_max_stack) -
                                     offsetof(struct perf_event_attr, sample_regs_intr));
    event.max_chain_depth = (uint32_t)field_integer(&fields, 2);
    vector_push(&description->events, event);

    for (fields = fields_over(ids, big_endian); fields.cursor.left >= sizeof(uint64_t);)
        *id_map_slot(&description->events_by_id, 0, field_u64(&fields)) =
            (uint32_t)description->events.count;
    return true;
}

char *perf_kernel_module_name(const char *path)
{
    const char *file = path_base_name(path);
    if (text_starts_with(path, PERF_KERNEL_PATH) || (*path != '[' && !strstr(file, ".ko")))
        return NULL;
    if (*path == '[')
        return text_copy(path);
    char *name = text_format("[%.*s]", (int)strcspn(file, "."), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

bool perf_add_build_id(struct perf_description *description, struct bytes record)
{
    struct fields fields = fields_over(record, description->big_endian);
    field_u32(&fields);
    uint64_t misc = field_integer(&fields, 2);
    cursor_bytes(&fields.cursor, sizeof(uint16_t) + sizeof(uint32_t));
    struct bytes id = cursor_bytes(&fields.cursor, 24);
    const char *path = cursor_string(&fields.cursor);
    if (!id.data || fields.cursor.overrun)
        return false;
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return true;

    id.size = misc & BUILD_ID_HAS_SIZE ? minimum(id.data[FULL_BUILD_ID_SIZE], FULL_BUILD_ID_SIZE)
                                       : FULL_BUILD_ID_SIZE;
    // Older files pad a shorter ID with zeros.
    while (!(misc & BUILD_ID_HAS_SIZE) && id.size && !memcmp(id.data + id.size - 4, "\0\0\0", 4))
        id.size -= 4;
    id.data = arena_copy(&description->arena, id.data, id.size);
    // perf lists the kernel under the path of its vmlinux, if it has found one.
    AUTO_FREE char *module = mode == PERF_RECORD_MISC_KERNEL ? perf_kernel_module_name(path) : NULL;
    if (module)
        path = module;
    else if (mode == PERF_RECORD_MISC_KERNEL && strstr(path_base_name(path), "vmlinu"))
        path = PERF_KERNEL_PATH;
    *vector_slot(&description->build_ids, string_pool_id(&description->paths, path)) = id;
    return true;
}

struct bytes perf_build_id(struct perf_description *description, const char *path)
{
    return *vector_slot(&description->build_ids, string_pool_id(&description->paths, path));
}

static bool add_build_ids(struct perf_description *description, struct fields *fields)
{
    while (fields->cursor.left) {
        struct fields header = *fields;
        cursor_bytes(&header.cursor, offsetof(struct perf_event_header, size));
        if (!perf_add_build_id(description,
                               cursor_bytes(&fields->cursor, field_integer(&header, 2))))
            return false;
    }
    return true;
}

static const char *read_text(struct perf_description *description, struct fields *fields)
{
    const char *text = field_sized_string(fields);
    return *text ? arena_copy_text(&description->arena, text) : NULL;
}

static void read_event_names(struct perf_description *description, struct fields *fields)
{
    uint32_t count = field_u32(fields), attribute_size = field_u32(fields);
    for (uint32_t i = 0; i < count && !fields->cursor.overrun; i++) {
        cursor_bytes(&fields->cursor, attribute_size);
        uint32_t id_count = field_u32(fields);
        const char *name = read_text(description, fields);
        struct fields ids = field_array(fields, id_count, sizeof(uint64_t));
        size_t number = id_map_get(&description->events_by_id, 0, field_u64(&ids)) ?: i + (size_t)1;
        if (number <= description->events.count)
            description->events.items[number - 1].name = name;
    }
}

static void read_command_line(struct perf_description *description, struct fields *fields)
{
    AUTO_VECTOR struct buffer line = {0};
    for (uint32_t left = field_u32(fields); left && !fields->cursor.overrun; left--)
        buffer_printf(&line, "%s%s", line.count ? " " : "", field_sized_string(fields));
    description->command_line = arena_copy_text(&description->arena, buffer_text(&line));
}

static void read_capabilities(struct perf_description *description, struct fields *fields)
{
    for (uint32_t left = field_u32(fields); left && !fields->cursor.overrun; left--) {
        const char *name = field_sized_string(fields), *value = field_sized_string(fields);
        if (text_equal(name, "branches"))
            description->branch_depth = (uint32_t)strtoul(value, NULL, 10);
    }
}

// The samples can do without these features, so a damaged one is no error.
static void add_optional_feature(struct perf_description *description, uint64_t feature,
                                 struct fields fields)
{
    if (feature == FEATURE_TRACING_DATA) {
        perf_add_tracing_data(description, cursor_bytes(&fields.cursor, fields.cursor.left));
    } else if (feature == FEATURE_CPU_ID) {
        description->cpu_id = read_text(description, &fields);
    } else if (feature == FEATURE_CPU_CAPABILITIES) {
        read_capabilities(description, &fields);
    } else if (feature == FEATURE_PMU_CAPABILITIES) {
        for (uint32_t left = field_u32(&fields); left && !fields.cursor.overrun; left--) {
            read_capabilities(description, &fields);
            field_sized_string(&fields);
        }
    } else if (feature == FEATURE_CLOCK_DATA && field_u32(&fields) == CLOCK_DATA_VERSION) {
        field_u32(&fields);
        description->unix_reference_ns = field_u64(&fields);
        description->clock_reference_ns = field_u64(&fields);
    }
}

bool perf_add_feature(struct perf_description *description, uint64_t feature, struct bytes contents)
{
    struct fields fields = fields_over(contents, description->big_endian);
    const char **texts[] = {
        [FEATURE_HOSTNAME] = &description->host,
        [FEATURE_OS_RELEASE] = &description->kernel,
        [FEATURE_VERSION] = &description->version,
        [FEATURE_ARCHITECTURE] = &description->architecture,
        [FEATURE_CPU_MODEL] = &description->cpu_model,
    };
    // perf leaves a feature empty if it could not find it out.
    if (!contents.size)
        return true;
    if (feature < ARRAY_COUNT(texts) && texts[feature])
        *texts[feature] = read_text(description, &fields);
    else if (feature == FEATURE_BUILD_ID)
        return add_build_ids(description, &fields);
    else if (feature == FEATURE_CPU_COUNT)
        description->cpu_count = (field_u32(&fields), field_u32(&fields)); // Present, then online.
    else if (feature == FEATURE_COMMAND_LINE)
        read_command_line(description, &fields);
    else if (feature == FEATURE_EVENT_NAMES && !description->events.count)
        description->early_names = (struct bytes){
            arena_copy(&description->arena, contents.data, contents.size), contents.size};
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(description, &fields);
    else if (feature == FEATURE_DIRECTORY)
        description->is_directory = true;
    else
        add_optional_feature(description, feature, fields);
    return !fields.cursor.overrun;
}

void perf_update_event(struct perf_description *description, struct bytes body)
{
    struct fields fields = fields_over(body, description->big_endian);
    uint64_t kind = field_u64(&fields);
    uint32_t number = id_map_get(&description->events_by_id, 0, field_u64(&fields));
    const char *name = cursor_string(&fields.cursor);
    if (kind == UPDATE_NAME && number && *name)
        description->events.items[number - 1].name = arena_copy_text(&description->arena, name);
}

void perf_settle_events(struct perf_description *description)
{
    if (description->early_names.size) {
        struct fields names = fields_over(description->early_names, description->big_endian);
        read_event_names(description, &names);
        description->early_names.size = 0;
    }
    vector_for_each (event, &description->events)
        description->has_off_cpu_event |= perf_event_is_off_cpu(event);
}

bool perf_event_is_off_cpu(const struct perf_event *event)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_BPF_OUTPUT &&
           event->name && text_starts_with(event->name, "offcpu-time");
}

bool perf_event_is_timer(const struct perf_event *event)
{
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}
