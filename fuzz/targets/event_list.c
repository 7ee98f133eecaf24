// A vendor's list of events, or the user's stored definitions, on a made-up x86 or Arm machine.
// A first byte chooses among those. The JSON follows, and after a zero byte, a mapfile.csv.
#include "base/numbers.h"
#include "base/text.h"
#include "harness.h"
#include "pmu/catalog.h"
#include <unistd.h>

#define DEVICES "/sys/bus/event_source/devices/"
#define ON_ARM 1
#define AS_STORED 2

static const char *const machine_files[][2] = {
    {"x86/proc/cpuinfo", "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\n"
                         "model\t\t: 158\nmodel name\t: A CPU\nstepping\t: 10\n"},
    {"x86" DEVICES "cpu/type", "4\n"},
    {"x86" DEVICES "cpu/format/event", "config:0-7\n"},
    {"x86" DEVICES "cpu/format/umask", "config:8-15\n"},
    {"x86" DEVICES "cpu/format/cmask", "config:24-31\n"},
    {"arm" DEVICES "armv8_pmuv3_0/type", "8\n"},
    {"arm" DEVICES "armv8_pmuv3_0/cpus", "0\n"},
    {"arm" DEVICES "armv8_pmuv3_0/format/event", "config:0-15\n"},
    {"arm/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "0x00000000413fd0c1\n"},
};

static void make_machines(void)
{
    static bool are_made;
    for (size_t i = 0; !are_made && i < ARRAY_COUNT(machine_files); i++) {
        const char *contents = machine_files[i][1];
        scratch_file(machine_files[i][0],
                     (struct bytes){(const uint8_t *)contents, strlen(contents)});
    }
    are_made = true;
}

static void find_events(const char *machine, const char *path)
{
    AUTO_FREE char *root = text_format("%s/%s", scratch_folder(), machine);
    struct pmu_additions additions = {.event_files = {&path, 1}};
    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    if (!succeeded(pmu_catalog_create_at(root, &additions, &catalog)))
        return;
    // The seeds give their events this name.
    const struct pmu_event *source;
    succeeded(pmu_catalog_find(catalog, "FUZZED", &source));
}

static void load_stored(struct bytes json)
{
    const char *path = scratch_file("kerntide/sources.json", json);
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct pmu_definitions definitions = {0};
    succeeded(pmu_definitions_load(&arena, &definitions));
    vector_for_each (definition, &definitions)
        if (!pmu_definition_excess(definition))
            pmu_definition_config(definition);
    unlink(path);
}

void fuzz(struct bytes input)
{
    make_machines();
    struct cursor cursor = cursor_over(input);
    uint64_t choice = cursor_integer(&cursor, 1);
    if (!cursor.left)
        return;
    struct bytes json = cursor_bytes(&cursor, strnlen((const char *)cursor.next, cursor.left));
    if (choice & AS_STORED) {
        load_stored(json);
        return;
    }
    cursor_bytes(&cursor, 1);
    scratch_file("lists/mapfile.csv", cursor_bytes(&cursor, cursor.left));
    find_events(choice & ON_ARM ? "arm" : "x86", scratch_file("lists/events/core.json", json));
}
