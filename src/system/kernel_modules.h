// The kernel's loadable modules.
#pragma once

#include "base/bytes.h"

#define MODULE_NAME_SIZE 64

struct loaded_module {
    char name[MODULE_NAME_SIZE];
    uint64_t base; // The start of its text; 0 if addresses are hidden from this user.
    uint64_t size; // The total of its parts, which since Linux 6.4 are not contiguous.
    bool is_live;  // Neither starting nor being removed.
};

struct loaded_modules VECTOR_OF(struct loaded_module);

// Replaces the list, which starts with the newest. It is empty on a kernel without modules.
void kernel_modules_list(struct loaded_modules *ret);
// Appends the build ID of a module, or of the kernel itself for NULL.
void kernel_read_build_id(const char *module, struct buffer *ret);
// A number that no other loading of a module has had since boot, or 0 if sysfs does not tell.
uint64_t kernel_module_load_id(const char *module);
// A number that changes whenever a device, a CPU or a module comes or goes.
long kernel_change_count(void);

// The module whose driver asked for interrupt `irq` under the name `handler`: empty if that driver
// is built in, and NULL if sysfs does not tell. The caller frees it.
char *kernel_interrupt_owner(unsigned irq, const char *handler);
