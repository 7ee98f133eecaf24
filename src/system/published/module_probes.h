// Reads the probes of a kernel module from debugfs. Nothing here keeps the module loaded, so any
// call may find it gone.
#pragma once

#include <kerntide/detail/probe_linux_files.h>

#include "system/kernel_modules.h"
#include "system/published/probe_reading.h"

// The rest of a sentence about a module whose index has unsettled passes.
#define MODULE_UNSETTLED_CAVEAT                                                                    \
    "had too many tasks in probes at once, so some passes include the cost of the probes inside "  \
    "them; put the probes around code that does not wait"

struct module_probe {
    const char *name, *description;
    bool fast;
};

struct module_area {
    uint32_t cpu; // PROBE_NO_CPU for the shared area.
    char file[16];
};

// One load of a module.
struct module_probes {
    char name[MODULE_NAME_SIZE];
    int folder_fd;
    struct kt_module_index index; // As of the last refresh.
    VECTOR(struct module_probe) probes;
    VECTOR(struct module_area) areas;
    struct buffer text;
};

// Needs no privilege.
bool module_is_instrumented(const char *name);

// `name` may be spelt as for insmod. Starts the module's runtime if nothing has yet.
MUST_CHECK struct error *module_probes_open(const char *name, struct module_probes **ret);
void module_probes_destroy(struct module_probes *module);
DEFINE_DESTROYP(module_probes)

// Functions that return a bool give false if the module has gone.

bool module_probes_refresh(struct module_probes *module);
// Visits each probe once without passes, and then for each area that has some.
bool module_probes_visit(const struct module_probes *module, probe_visitor *visitor, void *context);
// Sums the calibrations of all CPUs, by mode.
bool module_probes_pool(const struct module_probes *module, struct kt_calibration ret[2]);

MUST_CHECK struct error *module_probes_reset(const struct module_probes *module);
// For the files `hold` and `threshold`. These give 0 or an errno.
int module_probes_set(const struct module_probes *module, const char *file, uint64_t value);
int module_probes_get(const struct module_probes *module, const char *file, uint64_t *ret);

struct module_passes VECTOR_OF(struct kt_module_pass);

// Appends the passes in an area's ring after number `*last`, and moves that on. Returns how many
// were overwritten first.
uint64_t module_probes_read_ring(const struct module_probes *module, const struct module_area *area,
                                 uint64_t *last, struct module_passes *ret);
