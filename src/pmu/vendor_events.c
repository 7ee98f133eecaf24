// From an entry of a vendor's list to the bits that Linux takes for it.
#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "pmu/event_files.h"

#define FIXED_COUNTER "Fixed counter "
#define EQUAL_BIT 36

static const char *member_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static const char *copy_member(struct pmu_devices *devices, const json_t *object, const char *name)
{
    const char *text = member_text(object, name);
    return text ? arena_copy_text(&devices->arena, text) : NULL;
}

// An absent member is 0. Of alternatives, such as "0xB7, 0xBB", the first is taken: the kernel
// moves to the other when it has to.
static struct error *read_member(const json_t *entry, const char *name, uint64_t limit,
                                 uint64_t *ret)
{
    const json_t *member = json_object_get(entry, name);
    const char *text = json_string_value(member);
    bool valid = !member || json_is_null(member);
    *ret = 0;
    if (json_is_integer(member) || json_is_boolean(member)) {
        *ret = json_is_true(member) ? 1 : (uint64_t)json_integer_value(member);
        valid = json_integer_value(member) >= 0;
    } else if (text) {
        text += strspn(text, " ");
        char *end;
        errno = 0;
        *ret = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
        end += strspn(end, " ");
        bool has_alternative = *end == ',' && strncasecmp(text, "0x", 2) == 0;
        valid = isdigit((unsigned char)*text) && !errno && (!*end || has_alternative);
    }
    if (valid && *ret <= limit)
        return NULL;
    AUTO_FREE char *shown = json_dumps(member, JSON_ENCODE_ANY);
    return error_failure("its %s, %s, is not a number from 0 to %#llx", name, shown,
                         (unsigned long long)limit);
}

static struct error *read_counters(const char *text, struct coded_event *event)
{
    if (!text || !*text)
        return NULL;
    bool is_fixed = strncasecmp(text, FIXED_COUNTER, strlen(FIXED_COUNTER)) == 0;
    AUTO_VECTOR struct id_vector counters = {0};
    TRY(parse_id_list(is_fixed ? text + strlen(FIXED_COUNTER) : text, &counters));
    vector_for_each (counter, &counters) {
        // Some lists number the fixed counters from 32, as the CPU does.
        if (is_fixed || *counter >= 32)
            event->fixed_counters |= UINT64_C(1) << *counter % 32;
        else
            event->general_counters |= UINT64_C(1) << *counter;
    }
    return NULL;
}

// Intel gives the events of fixed counters made-up codes. For the first two Linux wants the code
// that a general counter would take, and then uses either kind. Old lists have no usable code for
// these, and number the counters from 1, so the names decide.
static void translate_fixed(struct coded_event *event, uint64_t all_general)
{
    static const struct {
        const char *name;
        uint64_t code, counter;
    } known[] = {
        {"INST_RETIRED.ANY", 0xc0, 0},      {"CPU_CLK_UNHALTED.THREAD", 0x3c, 1},
        {"CPU_CLK_UNHALTED.CORE", 0x3c, 1}, {"CPU_CLK_UNHALTED.THREAD_ANY", 0x3c, 1},
        {"CPU_CLK_UNHALTED.REF", 0x300, 2}, {"CPU_CLK_UNHALTED.REF_TSC", 0x300, 2},
    };
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        if (strcasecmp(event->name, known[i].name) != 0 ||
            (event->config & 0xff && !event->fixed_counters))
            continue;
        event->config = (event->config & ~UINT64_C(0xffff)) | known[i].code;
        if (!all_general)
            continue;
        event->fixed_counters = UINT64_C(1) << known[i].counter;
        event->general_counters = known[i].code & 0xff ? all_general : 0;
    }
}

static struct error *read_x86_event(const json_t *entry, bool shares_cores,
                                    struct coded_event *event)
{
    uint64_t code, mask, upper_mask, counter_mask, invert, any_thread, edge, equal, alone, msr;
    TRY(read_member(entry, "EventCode", 0xfff, &code));
    TRY(read_member(entry, "UMask", 0xffff, &mask));
    TRY(read_member(entry, "UMaskExt", 0xff, &upper_mask));
    TRY(read_member(entry, "CounterMask", 0xff, &counter_mask));
    TRY(read_member(entry, "Invert", 1, &invert));
    TRY(read_member(entry, "AnyThread", 1, &any_thread));
    TRY(read_member(entry, "EdgeDetect", 1, &edge));
    TRY(read_member(entry, "Equal", 1, &equal));
    TRY(read_member(entry, "TakenAlone", 1, &alone));
    TRY(read_member(entry, "SampleAfterValue", UINT64_MAX, &event->default_interval));
    TRY(read_member(entry, "MSRIndex", UINT32_MAX, &msr));
    if (msr)
        TRY(read_member(entry, "MSRValue", UINT64_MAX, &event->config1));
    struct pmu_definition bits = {
        .event = (uint32_t)code,
        .unit_mask = (uint32_t)(mask | upper_mask << 8),
        .counter_mask = (uint32_t)counter_mask,
        .invert = invert,
        .any_thread = any_thread,
        .edge = edge,
    };
    event->config = pmu_definition_config(&bits) | equal << EQUAL_BIT;
    event->taken_alone = alone;
    const char *whole_core = shares_cores ? NULL : member_text(entry, "CounterHTOff");
    return read_counters(whole_core ?: member_text(entry, "Counter"), event);
}

// In perf's lists, an event of one kind of core, or of the rest of the chip, names its PMU.
static unsigned kinds_of_unit(const struct pmu_devices *devices, const char *unit)
{
    if (!unit || !pmu_devices_have_core(devices))
        return ALL_CORE_KINDS;
    for (size_t i = 0; i < devices->kinds.count; i++)
        if (text_equal(devices->kinds.items[i].device->name, unit))
            return 1U << i;
    return 0;
}

struct error *read_x86_events(struct pmu_devices *devices, const json_t *list,
                              struct coded_events *ret)
{
    size_t first = ret->count;
    bool shares_cores = pmu_devices_share_cores(devices);
    uint64_t all_general = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *unit = member_text(entry, "Unit");
        if (!member_text(entry, "EventName") || (unit && !text_starts_with(unit, "cpu")))
            continue;
        struct coded_event event = {
            .name = copy_member(devices, entry, "EventName"),
            .description = copy_member(devices, entry, "BriefDescription"),
            .kinds = kinds_of_unit(devices, unit),
        };
        if (!json_object_get(entry, "EventCode") && !json_object_get(entry, "UMask"))
            return error_failure("event %s has no EventCode", event.name);
        struct error *err = read_x86_event(entry, shares_cores, &event);
        if (err)
            return error_context(err, "event %s", event.name);
        all_general |= event.general_counters;
        vector_push(ret, event);
    }
    for (size_t i = first; i < ret->count; i++)
        translate_fixed(&ret->items[i], all_general);
    return NULL;
}

struct error *read_arm_events(struct pmu_devices *devices, const json_t *list,
                              struct coded_events *ret)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        // Some signals have no name, and some are only for tracing and have no code.
        if (!member_text(entry, "name") || !json_object_get(entry, "code"))
            continue;
        struct coded_event event = {
            .name = copy_member(devices, entry, "name"),
            .description = copy_member(devices, entry, "description"),
            .kinds = ALL_CORE_KINDS,
        };
        struct error *err = read_member(entry, "code", 0xffff, &event.config);
        if (err)
            return error_context(err, "event %s", event.name);
        vector_push(ret, event);
    }
    return NULL;
}

// The cpuid is the implementer, followed by the 12 bits of the part number.
struct file_scope read_arm_scope(struct pmu_devices *devices, const json_t *document)
{
    struct file_scope scope = {.is_of_core = true};
    uint64_t id;
    struct error *err = read_member(document, "cpuid", 0xfffff, &id);
    if (!err && id) {
        scope.cpus = arena_format(&devices->arena, "%s (%#x)",
                                  member_text(document, "cpu") ?: "arm64", (unsigned)id);
        for (size_t i = 0; i < devices->kinds.count; i++) {
            const struct core_kind *kind = &devices->kinds.items[i];
            if (cpu_identity_vendor(&kind->identity) == CPU_VENDOR_ARM &&
                (kind->implementer << 12 | (unsigned)kind->identity.model) == id)
                scope.kinds |= 1U << i;
        }
    }
    error_destroy(err);
    return scope;
}
