#include "pmu/devices.h"

#include <dirent.h>
#include <fcntl.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "system/proc/text.h"

#define DEVICES_FOLDER "/sys/bus/event_source/devices"
#define ARM_COMMON_EVENT_COUNT 64

static void list_folder(struct arena *arena, const char *path, struct text_vector *ret)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        // Beside an event are files such as NAME.scale.
        if (!strchr(entry->d_name, '.'))
            vector_push(ret, arena_copy_text(arena, entry->d_name));
    }
    if (count >= 0)
        free(entries);
}

void pmu_device_list(struct pmu_devices *devices, const struct pmu_device *device,
                     const char *folder, struct text_vector *ret)
{
    AUTO_FREE char *path = text_format("%s/%s", device->path, folder);
    list_folder(&devices->arena, path, ret);
}

const char *pmu_device_read(struct pmu_devices *devices, const struct pmu_device *device,
                            const char *folder, const char *name)
{
    AUTO_VECTOR struct buffer contents = {0};
    if (file_read(&contents, "%s/%s/%s", device->path, folder, name))
        return NULL;
    const char *text = buffer_text(&contents);
    return arena_format(&devices->arena, "%.*s", (int)strcspn(text, "\n"), text);
}

static void add_device(struct pmu_devices *devices, const char *name)
{
    struct pmu_device device = {
        .name = name,
        .path = arena_format(&devices->arena, "%s" DEVICES_FOLDER "/%s", devices->root, name),
    };
    const char *type = pmu_device_read(devices, &device, ".", "type");
    const char *cores = pmu_device_read(devices, &device, ".", "cpus");
    // Skips a PMU without CPUs, such as cpu_atom with all those cores offline.
    if (!type || (cores && !*cores))
        return;
    device.type = (uint32_t)strtoul(type, NULL, 10);
    device.is_core = cores || text_equal(name, "cpu");
    device.cpu_list = device.is_core ? cores : pmu_device_read(devices, &device, ".", "cpumask");
    device.cpu_wide_only = !device.is_core && device.cpu_list;
    if (device.cpu_list)
        error_destroy(parse_id_list(device.cpu_list, &device.cpus));
    vector_push(&devices->all, device);
}

static int read_field(const char *text, const char *name)
{
    const char *value = proc_find_field(text, name);
    char *end = NULL;
    long number = value ? strtol(value, &end, 10) : 0;
    return end == value ? CPU_ANY : (int)number;
}

static void identify(struct pmu_devices *devices, unsigned cpu, struct core_kind *kind)
{
    AUTO_VECTOR struct buffer contents = {0};
    if (!file_read(&contents, "%s/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1",
                   devices->root, cpu)) {
        uint64_t midr = strtoull(buffer_text(&contents), NULL, 16);
        kind->identity =
            (struct cpu_identity){"ARM64", 8, (int)(midr >> 4 & 0xfff), (int)(midr & 0xf)};
        kind->implementer = midr >> 24 & 0xff;
        return;
    }
    // The start of the file is enough, and reading on would cost the kernel work for each CPU.
    char text[1024] = "";
    AUTO_FREE char *path = text_format("%s/proc/cpuinfo", devices->root);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    const char *vendor =
        fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? proc_find_field(text, "vendor_id") : NULL;
    kind->identity = (struct cpu_identity){
        vendor ? arena_format(&devices->arena, "%.*s", (int)strcspn(vendor, "\n"), vendor) : NULL,
        read_field(text, "cpu family"),
        read_field(text, "model"),
        read_field(text, "stepping"),
    };
}

static unsigned first_cpu(const struct pmu_device *device)
{
    return device && device->cpus.count ? device->cpus.items[0] : 0;
}

static int compare_kinds(const void *left, const void *right)
{
    const struct core_kind *a = left, *b = right;
    return three_way(first_cpu(a->device), first_cpu(b->device));
}

void pmu_devices_init(struct pmu_devices *devices, const char *root)
{
    *devices = (struct pmu_devices){0};
    devices->root = arena_copy_text(&devices->arena, root);
    AUTO_VECTOR struct text_vector names = {0};
    list_folder(&devices->arena, arena_format(&devices->arena, "%s" DEVICES_FOLDER, root), &names);
    vector_for_each (name, &names)
        add_device(devices, *name);

    vector_for_each (device, &devices->all)
        if (device->is_core && devices->kinds.count < MAX_CORE_KINDS)
            vector_push(&devices->kinds, {.device = device});
    if (!devices->kinds.count)
        vector_push(&devices->kinds, {0});
    vector_sort(&devices->kinds, compare_kinds);
    vector_for_each (kind, &devices->kinds)
        identify(devices, first_cpu(kind->device), kind);
    // The list has only the CPUs that are online now.
    if (devices->kinds.count == 1 && devices->kinds.items[0].device)
        vector_deinit(&devices->kinds.items[0].device->cpus);
}

void pmu_devices_deinit(struct pmu_devices *devices)
{
    vector_for_each (device, &devices->all)
        vector_deinit(&device->cpus);
    vector_deinit(&devices->all);
    vector_deinit(&devices->kinds);
    arena_deinit(&devices->arena);
}

struct pmu_device *pmu_devices_find(struct pmu_devices *devices, const char *name)
{
    vector_for_each (device, &devices->all)
        if (strcasecmp(device->name, name) == 0)
            return device;
    return NULL;
}

const char *pmu_devices_explain_lack(const struct pmu_devices *devices)
{
    return devices->all.count
               ? "this machine has no PMU; if it is a virtual one, turn on its virtual PMU"
               : "no PMU is listed in " DEVICES_FOLDER "; mount sysfs on /sys";
}

const char *pmu_devices_describe_cpu(struct pmu_devices *devices)
{
    const char *all = NULL;
    vector_for_each (kind, &devices->kinds) {
        const char *one = cpu_identity_text(&kind->identity, &devices->arena);
        if (!all || !strstr(all, one))
            all = all ? arena_format(&devices->arena, "%s and %s", all, one) : one;
    }
    return all;
}

bool pmu_devices_share_cores(const struct pmu_devices *devices)
{
    AUTO_FREE char *path = text_format("%s/sys/devices/system/cpu/smt/active", devices->root);
    return file_read_number(path, 1) != 0;
}

bool pmu_device_lacks(struct pmu_devices *devices, const struct core_kind *kind, uint64_t config)
{
    struct pmu_device *device = kind->device;
    // Apple's PMU numbers its events in its own way.
    if (cpu_identity_vendor(&kind->identity) != CPU_VENDOR_ARM ||
        !text_starts_with(device->name, "armv") || config >= ARM_COMMON_EVENT_COUNT)
        return false;
    if (!device->common_events) {
        device->common_events = 1; // Every core has SW_INCR, which sysfs leaves out.
        AUTO_VECTOR struct text_vector names = {0};
        pmu_device_list(devices, device, "events", &names);
        vector_for_each (name, &names) {
            const char *terms = pmu_device_read(devices, device, "events", *name);
            const char *value = terms ? strchr(terms, '=') : NULL;
            uint64_t code = value ? strtoull(value + 1, NULL, 0) : 0;
            if (code < ARM_COMMON_EVENT_COUNT)
                device->common_events |= UINT64_C(1) << code;
        }
    }
    return !(device->common_events >> config & 1);
}

struct pmu_encoding pmu_device_encoding(const struct pmu_device *device)
{
    return (struct pmu_encoding){
        .pmu = device->name,
        .type = device->type,
        .cpus = device->cpus,
        .takes_counter = device->is_core,
    };
}
