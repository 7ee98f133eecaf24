#include "system/kernel_modules.h"

#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

// "edu 16384 0 - Live 0xffffffffc0201000 (OE)"
static bool parse_module(char *line, struct loaded_module *ret)
{
    const char *fields[6];
    for (size_t i = 0; i < 6; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;
    *ret = (struct loaded_module){.base = strtoull(fields[5], NULL, 16),
                                  .size = strtoull(fields[1], NULL, 10),
                                  .is_live = text_equal(fields[4], "Live")};
    snprintf(ret->name, sizeof(ret->name), "%s", fields[0]);
    return true;
}

void kernel_modules_list(struct loaded_modules *ret)
{
    ret->count = 0;
    AUTO_VECTOR struct buffer text = {0};
    if (file_read(&text, "/proc/modules"))
        return;
    char *rest = buffer_text(&text);
    struct loaded_module module;
    for (char *line; (line = strsep(&rest, "\n"));)
        if (parse_module(line, &module))
            vector_push(ret, module);
}

static struct bytes read_padded(struct cursor *cursor, uint32_t size)
{
    struct bytes bytes = cursor_bytes(cursor, size);
    cursor_bytes(cursor, -size % 4);
    return bytes;
}

void kernel_read_build_id(const char *module, struct buffer *ret)
{
    AUTO_VECTOR struct buffer notes = {0};
    if (module ? file_read(&notes, "/sys/module/%s/notes/.note.gnu.build-id", module)
               : file_read(&notes, "/sys/kernel/notes"))
        return;
    for (struct cursor cursor = cursor_over(buffer_bytes(&notes)); cursor.left;) {
        uint32_t owner_size = cursor_u32(&cursor), size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        struct bytes owner = read_padded(&cursor, owner_size), id = read_padded(&cursor, size);
        if (type == NT_GNU_BUILD_ID && owner.size == sizeof(ELF_NOTE_GNU) &&
            memcmp(owner.data, ELF_NOTE_GNU, owner.size) == 0) {
            buffer_append(ret, id.data, id.size);
            return;
        }
    }
}

// sysfs makes the module's folder anew each time, and does not reuse the numbers of inodes.
uint64_t kernel_module_load_id(const char *module)
{
    AUTO_FREE char *path = text_format("/sys/module/%s", module);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

long kernel_change_count(void)
{
    return file_read_number("/sys/kernel/uevent_seqnum", 0);
}

// A device keeps its legacy line in `irq` even while it uses message-signalled ones instead.
static bool device_has_irq(const char *device, unsigned irq)
{
    AUTO_FREE char *line = text_format("%s/irq", device);
    if (file_exists("%s/msi_irqs", device))
        return file_exists("%s/msi_irqs/%u", device, irq);
    return file_read_number(line, -1) == irq;
}

struct owners {
    const char *handler;
    size_t count;
    char *module;
    bool named; // The handler's name mentions this device, its driver or its module.
};

static void consider_device(struct owners *owners, const char *device)
{
    AUTO_FREE char *driver_path = file_read_link("%s/driver", device);
    AUTO_FREE char *module_path = file_read_link("%s/driver/module", device);
    const char *driver = path_base_name(driver_path), *module = path_base_name(module_path);
    if (!*driver || owners->named)
        return;
    owners->named = strstr(owners->handler, driver) ||
                    (*module && strstr(owners->handler, module)) ||
                    strstr(owners->handler, path_base_name(device));
    owners->count++;
    free(owners->module);
    // Built-in code can have a folder in /sys/module too, but only loaded code has a state.
    owners->module = text_copy(file_exists("%s/driver/module/initstate", device) ? module : "");
}

static void consider_matches(struct owners *owners, const char *pattern, long irq)
{
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (irq < 0 || device_has_irq(found.gl_pathv[i], (unsigned)irq))
            consider_device(owners, found.gl_pathv[i]);
    globfree(&found);
}

// sysfs does not list the interrupts of a device that is part of the chip, but its driver usually
// asks for them under the device's name or its own.
static void consider_matching_names(struct owners *owners)
{
    static const char *const buses[] = {"platform", "amba"};
    if (strpbrk(owners->handler, "/*?[\\"))
        return;
    for (size_t i = 0; i < ARRAY_COUNT(buses); i++) {
        AUTO_FREE char *device = text_format("/sys/bus/%s/devices/%s", buses[i], owners->handler);
        AUTO_FREE char *driven = text_format("/sys/bus/%s/drivers/%s/*", buses[i], owners->handler);
        consider_device(owners, device);
        consider_matches(owners, driven, -1);
    }
}

// arm64 handles the CPU's own interrupts like a device's, where x86 has vectors for them.
static bool is_cpus_own(const char *handler)
{
    return text_equal(handler, "IPI") || text_equal(handler, "arch_timer") ||
           text_equal(handler, "arm-pmu");
}

char *kernel_interrupt_owner(unsigned irq, const char *handler)
{
    if (is_cpus_own(handler))
        return text_copy("");
    struct owners owners = {.handler = handler};
    // A virtio device's interrupts are its PCI parent's, but the work is its own driver's.
    if (text_starts_with(handler, "virtio")) {
        AUTO_FREE char *device =
            text_format("/sys/bus/virtio/devices/%.*s", (int)strcspn(handler, "-"), handler);
        consider_device(&owners, device);
    }
    consider_matches(&owners, "/sys/bus/pci/devices/*", irq);
    if (!owners.count)
        consider_matching_names(&owners);
    // On a shared line, only the name says whose handler this is.
    if (owners.named || owners.count == 1)
        return owners.module;
    free(owners.module);
    return NULL;
}
