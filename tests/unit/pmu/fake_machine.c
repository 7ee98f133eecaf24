#include "fake_machine.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

static struct fake_machine start(void)
{
    struct fake_machine machine = {.root = text_copy("/tmp/kerntide-machine-XXXXXX")};
    assert_non_null(mkdtemp(machine.root));
    setenv("XDG_CONFIG_HOME", machine.root, true);
    fake_file(&machine, DEVICES "software/type", "1\n");
    return machine;
}

static void add(struct fake_machine *machine, const char *pmu, const char *file, const char *text)
{
    fake_file(machine, arena_format(&machine->arena, DEVICES "%s/%s", pmu, file),
              arena_format(&machine->arena, "%s\n", text));
}

static struct fake_machine start_x86(const char *vendor, int family, int model, int stepping)
{
    struct fake_machine machine = start();
    fake_file(&machine, "proc/cpuinfo",
              arena_format(&machine.arena,
                           "processor\t: 0\nvendor_id\t: %s\ncpu family\t: %d\nmodel\t\t: %d\n"
                           "model name\t: A CPU\nstepping\t: %d\n",
                           vendor, family, model, stepping));
    return machine;
}

static void add_x86_core(struct fake_machine *machine, const char *pmu, const char *type)
{
    add(machine, pmu, "type", type);
    add(machine, pmu, "format/event", "config:0-7");
    add(machine, pmu, "format/umask", "config:8-15");
    add(machine, pmu, "format/edge", "config:18");
    add(machine, pmu, "format/any", "config:21");
    add(machine, pmu, "format/cmask", "config:24-31");
    add(machine, pmu, "format/ldlat", "config1:0-15");
    add(machine, pmu, "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
}

struct fake_machine fake_x86(const char *vendor, int family, int model, int stepping)
{
    struct fake_machine machine = start_x86(vendor, family, model, stepping);
    add_x86_core(&machine, "cpu", "4");
    if (text_equal(vendor, "AuthenticAMD"))
        add(&machine, "cpu", "format/event", "config:0-7,32-35");
    return machine;
}

struct fake_machine fake_alder_lake(void)
{
    struct fake_machine machine = start_x86("GenuineIntel", 6, 0x97, 2);
    add_x86_core(&machine, "cpu_core", "4");
    add(&machine, "cpu_core", "cpus", "0-3");
    add(&machine, "cpu_core", "events/slots", "event=0x00,umask=0x4");
    add_x86_core(&machine, "cpu_atom", "10");
    add(&machine, "cpu_atom", "cpus", "4-7");
    add(&machine, "cpu_atom", "events/mem-loads", "event=0xd0,umask=0x5,ldlat=3");
    return machine;
}

static void add_arm_core(struct fake_machine *machine, const char *pmu, const char *type,
                         const char *cpus, const char *midr)
{
    add(machine, pmu, "type", type);
    add(machine, pmu, "cpus", cpus);
    add(machine, pmu, "format/event", "config:0-15");
    add(machine, pmu, "events/cpu_cycles", "event=0x0011");
    add(machine, pmu, "events/inst_retired", "event=0x0008");
    fake_file(machine,
              arena_format(&machine->arena,
                           "sys/devices/system/cpu/cpu%c/regs/identification/midr_el1", *cpus),
              midr);
}

struct fake_machine fake_big_little(void)
{
    struct fake_machine machine = start();
    add_arm_core(&machine, "armv8_pmuv3_0", "8", "0-1", "0x00000000412fd050\n");
    add_arm_core(&machine, "armv8_pmuv3_1", "9", "2-3", "0x00000000413fd0c1\n");
    add(&machine, "armv8_pmuv3_1", "events/ll_cache_miss_rd", "event=0x0037");
    return machine;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

void fake_machine_deinit(struct fake_machine *machine)
{
    nftw(machine->root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(machine->root);
    pmu_catalog_destroyp(&machine->catalog);
    vector_deinit(&machine->additions.definitions);
    vector_deinit(&machine->additions.event_files);
    arena_deinit(&machine->arena);
}

const char *fake_file(struct fake_machine *machine, const char *path, const char *contents)
{
    char *whole = arena_format(&machine->arena, "%s/%s", machine->root, path);
    for (char *slash = whole; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, 0700);
    }
    FILE *file = fopen(whole, "we");
    assert_true(file && fputs(contents, file) >= 0 && fclose(file) == 0);
    return whole;
}

static struct error *look_up(struct fake_machine *machine, const char *name,
                             const struct pmu_event **ret)
{
    pmu_catalog_destroyp(&machine->catalog);
    machine->catalog = NULL;
    TRY(pmu_catalog_create_at(machine->root, &machine->additions, &machine->catalog));
    return pmu_catalog_find(machine->catalog, name, ret);
}

struct error *try_finding(struct fake_machine *machine, const char *name)
{
    const struct pmu_event *event;
    return look_up(machine, name, &event);
}

const struct pmu_event *find(struct fake_machine *machine, const char *name)
{
    const struct pmu_event *event = NULL;
    assert_succeeds(look_up(machine, name, &event));
    if (!event)
        abort();
    return event;
}

const struct pmu_encoding *find_encoding(struct fake_machine *machine, const char *name)
{
    const struct pmu_event *event = find(machine, name);
    if (event->encodings.count != 1)
        fail_msg("%s has %zu encodings: %s", name, event->encodings.count, event->absence);
    return event->encodings.items;
}

void assert_absent(struct fake_machine *machine, const char *name, const char *words)
{
    const struct pmu_event *event = find(machine, name);
    assert_int_equal(event->encodings.count, 0);
    assert_fails(pmu_event_try(event, PMU_COUNT), words);
}
