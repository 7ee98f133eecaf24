// Tracepoints made of uprobes or kprobes, which are defined in tracefs.
//
// A perf event on a uprobe's tracepoint puts breakpoints into its own process alone, and children
// inherit it. The kernel's other ways to attach a uprobe follow no children, unless they slow every
// process of the machine. But a definition outlasts its maker, and must be removed.
#pragma once

#include "base/bytes.h"
#include "base/text.h"

// The tracepoints of one recording.
struct probe_group {
    int tracefs_fd;
    struct short_text name;
    unsigned count;
};

struct uprobe {
    int file_fd;
    // Offsets in the file. `semaphore_offset` is 0 if there is none.
    uint64_t offset, semaphore_offset;
};

struct uprobes VECTOR_OF(struct uprobe);

MUST_CHECK struct error *probe_group_init(struct probe_group *group);
// Leaves the definitions in tracefs.
void probe_group_deinit(struct probe_group *group);

// Defines one tracepoint that all of `probes` fire, and gives its id.
MUST_CHECK struct error *probe_group_define_uprobes(struct probe_group *group,
                                                    const struct uprobes *probes, bool at_return,
                                                    uint64_t *ret_id);
bool probe_group_has_kprobes(const struct probe_group *group);
// Defines a tracepoint for a kernel function. `module` may be NULL, and need not be loaded yet: the
// kernel sets the probe before the module's first code runs.
MUST_CHECK struct error *probe_group_define_kprobe(struct probe_group *group, const char *module,
                                                   const char *symbol, bool at_return,
                                                   uint64_t *ret_id);
// Removes the group's definitions, and those that a recording left behind long ago. False if one of
// its own is still in use.
bool probe_group_remove(const struct probe_group *group);
