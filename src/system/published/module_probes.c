#include "system/published/module_probes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mntent.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "os/file.h"

#define PARAMETER_PATH "/sys/module/%s/parameters/" KT_MODULE_PARAMETER
#define MAX_CPUS 65536
#define MAX_PROBES 32768
#define MAX_INDEX_SIZE (16 * MIB)
#define MAX_TRIES_DURING_RESET 1000

bool module_is_instrumented(const char *name)
{
    return file_exists(PARAMETER_PATH, name);
}

static int write_text(int folder_fd, const char *path, const char *text)
{
    AUTO_CLOSE int fd = openat(folder_fd, path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? errno : file_write_all(fd, text, strlen(text));
}

static int command(const struct module_probes *module, const char *word)
{
    AUTO_FREE char *path = text_format(PARAMETER_PATH, module->name);
    return write_text(AT_FDCWD, path, word);
}

static struct error *check_instrumented(const char *name)
{
    if (module_is_instrumented(name))
        return NULL;
    AUTO_VECTOR struct loaded_modules loaded = {0};
    kernel_modules_list(&loaded);
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct buffer instrumented = {0};
    vector_for_each (module, &loaded) {
        if (text_equal(module->name, name))
            return error_failure("module %s has no probes; add kerntide_probes_linux.c to its "
                                 "Kbuild, and build it without -DPERFORMANCE=0",
                                 name);
        vector_push(&names, module->name);
        if (module_is_instrumented(module->name))
            buffer_printf(&instrumented, "%s%s", instrumented.count ? ", " : "", module->name);
    }
    struct error *err = error_failure("no module '%s' is loaded", name);
    AUTO_FREE char *near = suggest_names(name, &names);
    if (near)
        return error_advice(err, "did you mean %s?", near);
    return instrumented.count
               ? error_advice(err, "these have probes: %s", buffer_text(&instrumented))
               : error_advice(err, "load it with insmod or modprobe");
}

// Returns NULL if debugfs is not mounted.
static char *find_debugfs(void)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return NULL;
    char *path = NULL, line[4096];
    for (struct mntent mount; !path && getmntent_r(mounts, &mount, line, sizeof(line));)
        if (text_equal(mount.mnt_type, "debugfs"))
            path = text_copy(mount.mnt_dir);
    endmntent(mounts);
    return path;
}

static struct error *refusal(const struct module_probes *module, int number, const char *doing)
{
    struct error *err =
        error_system(number, "cannot %s the probes of module %s", doing, module->name);
    AUTO_VECTOR struct buffer lockdown = {0};
    if (number == EPERM && !file_read(&lockdown, "/sys/kernel/security/lockdown") &&
        !strstr(buffer_text(&lockdown), "[none]"))
        return error_advice(err,
                            "the kernel is locked down; write dump to " PARAMETER_PATH
                            " and read its log, or boot without Secure Boot",
                            module->name);
    if (number == ENOMEM)
        return error_advice(err, "free some memory, or leave some probes out");
    if (number == EACCES || number == EPERM || number == EROFS)
        return error_advice(err, geteuid() ? "run with sudo" : "run outside any container");
    return error_advice(err, "check that it is still loaded, and see dmesg");
}

static int open_file(const struct module_probes *module, const char *file)
{
    return openat(module->folder_fd, file, O_RDONLY | O_CLOEXEC);
}

static struct error *parse_index(struct module_probes *module)
{
    struct kt_module_index *index = &module->index;
    struct cursor cursor = cursor_over(buffer_bytes(&module->text)), start = cursor;
    uint32_t magic = cursor_u32(&start), version = cursor_u32(&start);
    if (magic == KT_MODULE_MAGIC && version != KT_MODULE_VERSION)
        return error_failure("module %s has version %u of the probes' files, and this kerntide "
                             "reads version %d; use the kerntide that it was built with, or "
                             "rebuild it with this one's files",
                             module->name, version, KT_MODULE_VERSION);
    struct bytes header = cursor_bytes(&cursor, sizeof(*index));
    if (header.size)
        memcpy(index, header.data, header.size);
    for (unsigned i = 0; i < index->probe_count && i < MAX_PROBES && !cursor.overrun; i++) {
        struct module_probe probe = {.fast = cursor_integer(&cursor, 1)};
        probe.name = cursor_string(&cursor);
        probe.description = cursor_string(&cursor);
        vector_push(&module->probes, probe);
    }
    if (cursor.overrun || magic != KT_MODULE_MAGIC || index->probe_count > MAX_PROBES ||
        index->cpu_limit > MAX_CPUS)
        return error_failure("the probes of module %s are damaged; load it again", module->name);
    return NULL;
}

static struct error *read_index(struct module_probes *module)
{
    AUTO_CLOSE int fd = open_file(module, "index");
    int failure = fd < 0 ? errno : file_read_limited(fd, MAX_INDEX_SIZE, &module->text);
    return failure && failure != EFBIG ? refusal(module, failure, "read") : parse_index(module);
}

static void list_areas(struct module_probes *module)
{
    for (uint32_t cpu = 0; cpu < module->index.cpu_limit; cpu++) {
        struct module_area area = {cpu};
        snprintf(area.file, sizeof(area.file), "cpu%u", cpu);
        if (faccessat(module->folder_fd, area.file, F_OK, 0) == 0)
            vector_push(&module->areas, area);
    }
    vector_push(&module->areas, (struct module_area){PROBE_NO_CPU, "shared"});
}

// The kernel's name for "build/my-driver.ko" is "my_driver".
static void spell_as_kernel(const char *typed, char name[MODULE_NAME_SIZE])
{
    snprintf(name, MODULE_NAME_SIZE, "%s", path_base_name(typed));
    if (text_ends_with(name, ".ko"))
        *strrchr(name, '.') = '\0';
    for (char *dash; (dash = strchr(name, '-'));)
        *dash = '_';
}

struct error *module_probes_open(const char *name, struct module_probes **ret)
{
    CLEANUP(module_probes_destroyp) struct module_probes *module = allocate(1, sizeof(*module));
    module->folder_fd = -1;
    spell_as_kernel(name, module->name);
    TRY(check_instrumented(module->name));
    AUTO_FREE char *debugfs = find_debugfs();
    if (!debugfs)
        return error_failure("cannot read the probes of module %s: debugfs is not mounted; run: "
                             "sudo mount -t debugfs none /sys/kernel/debug",
                             module->name);
    // A user who may only read debugfs can do without this command, once the module has started.
    int start_failure = command(module, "start");
    AUTO_FREE char *folder = text_format("%s/" KT_MODULE_FOLDER_PREFIX "%s", debugfs, module->name);
    module->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (module->folder_fd < 0)
        return refusal(module, errno == ENOENT && start_failure ? start_failure : errno, "read");
    TRY(read_index(module));
    list_areas(module);
    *ret = take_pointer(module);
    return NULL;
}

void module_probes_destroy(struct module_probes *module)
{
    cleanup_descriptor(&module->folder_fd);
    vector_deinit(&module->probes);
    vector_deinit(&module->areas);
    vector_deinit(&module->text);
    free(module);
}

bool module_probes_refresh(struct module_probes *module)
{
    AUTO_CLOSE int fd = open_file(module, "index");
    return file_read_at(fd, 0, &module->index, sizeof(module->index));
}

bool module_probes_pool(const struct module_probes *module, struct kt_calibration ret[2])
{
    ret[0] = ret[1] = (struct kt_calibration){0};
    vector_for_each (area, &module->areas) {
        struct kt_calibration sums[2];
        AUTO_CLOSE int fd = open_file(module, area->file);
        if (!file_read_at(fd, offsetof(struct kt_module_area, calibrations), sums, sizeof(sums)))
            return false;
        for (size_t mode = 0; mode < ARRAY_COUNT(sums); mode++)
            kt_calibration_add_(&ret[mode], &sums[mode]);
    }
    return true;
}

// Reads a record and its baseline from the same side of any reset.
static bool read_figures(int index_fd, int area_fd, uint64_t offset, struct kt_module_figures *ret)
{
    const uint64_t resets_offset = offsetof(struct kt_module_index, resets);
    for (int try = 0; try < MAX_TRIES_DURING_RESET; try++) {
        unsigned before, after;
        if (!file_read_at(index_fd, resets_offset, &before, sizeof(before)) ||
            !file_read_at(area_fd, offset, ret, sizeof(*ret)) ||
            !file_read_at(index_fd, resets_offset, &after, sizeof(after)))
            return false;
        if (before == after && before % 2 == 0)
            break;
    }
    return true;
}

static struct probe_reading reading_of(const struct module_probes *module, size_t probe,
                                       const struct kt_calibration pool[2])
{
    const struct module_probe *named = &module->probes.items[probe];
    return (struct probe_reading){.origin = module->index.started_ns,
                                  .key = (uint32_t)probe,
                                  .name = named->name,
                                  .description = named->description,
                                  .fast = named->fast,
                                  .owner = module->name,
                                  .cpu = PROBE_NO_CPU,
                                  .thread = "",
                                  .calibration = pool[named->fast]};
}

static bool visit_area(const struct module_probes *module, const struct module_area *area,
                       const struct kt_calibration pool[2], probe_visitor *visitor, void *context)
{
    AUTO_CLOSE int index_fd = open_file(module, "index"), fd = open_file(module, area->file);
    struct kt_calibration sums[2];
    if (!file_read_at(fd, offsetof(struct kt_module_area, calibrations), sums, sizeof(sums)))
        return false;
    for (size_t i = 0; i < module->probes.count; i++) {
        struct kt_module_figures figures;
        uint64_t offset = offsetof(struct kt_module_area, probes) + i * sizeof(figures);
        // Most records of a large machine are empty, which their first words tell.
        if (!file_read_at(fd, offset, &figures, offsetof(struct kt_probe_record, buckets)))
            return false;
        if (!figures.record.inverted_minimum)
            continue;
        if (!read_figures(index_fd, fd, offset, &figures))
            return false;
        struct probe_reading reading = reading_of(module, i, pool);
        reading.key += (uint32_t)(area - module->areas.items + 1) * MAX_PROBES;
        reading.cpu = area->cpu;
        reading.record = &figures.record;
        reading.baseline = &figures.baseline;
        if (sums[reading.fast].own_count)
            reading.calibration = sums[reading.fast];
        visitor(context, &reading);
    }
    return true;
}

bool module_probes_visit(const struct module_probes *module, probe_visitor *visitor, void *context)
{
    static const struct kt_probe_record empty;
    struct kt_calibration pool[2];
    if (!module_probes_pool(module, pool))
        return false;
    for (size_t i = 0; i < module->probes.count; i++) {
        struct probe_reading reading = reading_of(module, i, pool);
        reading.record = &empty;
        visitor(context, &reading);
    }
    vector_for_each (area, &module->areas)
        if (!visit_area(module, area, pool, visitor, context))
            return false;
    return true;
}

struct error *module_probes_reset(const struct module_probes *module)
{
    int number = command(module, "reset");
    return number ? refusal(module, number, "reset") : NULL;
}

int module_probes_set(const struct module_probes *module, const char *file, uint64_t value)
{
    AUTO_FREE char *text = text_format("%" PRIu64, value);
    return write_text(module->folder_fd, file, text);
}

int module_probes_get(const struct module_probes *module, const char *file, uint64_t *ret)
{
    char text[32] = "";
    AUTO_CLOSE int fd = open_file(module, file);
    if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
        return errno;
    *ret = strtoull(text, NULL, 10);
    return 0;
}

uint64_t module_probes_read_ring(const struct module_probes *module, const struct module_area *area,
                                 uint64_t *last, struct module_passes *ret)
{
    const uint64_t last_offset = offsetof(struct kt_module_area, last_pass);
    AUTO_CLOSE int fd = open_file(module, area->file);
    uint64_t newest, claimed;
    if (!file_read_at(fd, last_offset, &newest, sizeof(newest)) || newest <= *last)
        return 0;
    AUTO_FREE struct kt_module_pass *ring = reallocate(NULL, KT_MODULE_RING_SIZE, sizeof(*ring));
    uint64_t first = maximum(*last, kt_less_(newest, KT_MODULE_RING_SIZE)) + 1;
    for (uint64_t done = 0, count; done <= newest - first; done += count) {
        uint64_t slot = (first + done) % KT_MODULE_RING_SIZE;
        count = minimum(newest - first - done + 1, KT_MODULE_RING_SIZE - slot);
        if (!file_read_at(fd, offsetof(struct kt_module_area, ring) + slot * sizeof(*ring),
                          ring + slot, count * sizeof(*ring)))
            return 0;
    }
    if (!file_read_at(fd, last_offset, &claimed, sizeof(claimed)))
        return 0;

    // A slot that has been claimed again since may have been copied half old and half new.
    uint64_t lost = kt_less_(minimum(kt_less_(claimed, KT_MODULE_RING_SIZE), newest), *last);
    for (*last = maximum(*last + lost, first - 1); *last < newest; ++*last) {
        const struct kt_module_pass *pass = &ring[(*last + 1) % KT_MODULE_RING_SIZE];
        if (pass->number != *last + 1)
            break; // The slot is still being written.
        if (pass->probe < module->probes.count)
            vector_push(ret, *pass);
    }
    return lost;
}
