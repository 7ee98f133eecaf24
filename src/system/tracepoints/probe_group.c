#include "system/tracepoints/probe_group.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "os/clock.h"
#include "os/file.h"
#include "system/kernel_functions.h"
#include "system/tracepoints/tracepoints.h"

#define UPROBES "uprobe_events"
#define KPROBES "kprobe_events"
#define ALL_KINDS "dynamic_events"
// How many calls of one kernel function can be under way.
#define MAX_ACTIVE 1024
// The creation time follows the prefix, in hexadecimal.
#define GROUP_PREFIX "kerntide_"
// A recording puts a definition to use within moments, and the kernel removes none that is in use.
#define ABANDONED_AFTER_NS (600 * NS_PER_SECOND)

static int open_definitions(const struct probe_group *group, const char *kind, int mode)
{
    return openat(group->tracefs_fd, kind, mode | O_APPEND | O_CLOEXEC);
}

struct error *probe_group_init(struct probe_group *group)
{
    *group = (struct probe_group){tracefs_open_for_writing()};
    snprintf(group->name.text, sizeof(group->name.text), GROUP_PREFIX "%" PRIx64, clock_now_ns());
    AUTO_CLOSE int fd = group->tracefs_fd < 0 ? -1 : open_definitions(group, UPROBES, O_WRONLY);
    if (fd >= 0)
        return NULL;
    if (group->tracefs_fd >= 0 && errno == ENOENT)
        return error_failure("this kernel has no uprobes; use one with CONFIG_UPROBE_EVENTS");
    return error_advice(
        error_system(errno, "probes take root, or CAP_SYS_ADMIN, to write to tracefs"),
        "run with sudo; in Docker, add --privileged");
}

void probe_group_deinit(struct probe_group *group)
{
    if (*group->name.text)
        cleanup_descriptor(&group->tracefs_fd);
}

static char *next_name(struct probe_group *group)
{
    return text_format("%s/probes_%u", group->name.text, ++group->count);
}

static struct error *define(const struct probe_group *group, const char *kind, const char *name,
                            struct buffer *text, uint64_t *ret_id)
{
    AUTO_CLOSE int fd = open_definitions(group, kind, O_WRONLY);
    int failure = fd < 0 ? errno : file_write_all(fd, text->items, text->count);
    if (!failure)
        failure = file_read(text, "%s/events/%s/id", descriptor_path(group->tracefs_fd).text, name);
    if (failure)
        return error_advice(error_system(failure, "cannot define a probe"),
                            "the kernel gives its reason in /sys/kernel/tracing/error_log");
    *ret_id = strtoull(buffer_text(text), NULL, 10);
    return NULL;
}

struct error *probe_group_define_uprobes(struct probe_group *group, const struct uprobes *probes,
                                         bool at_return, uint64_t *ret_id)
{
    AUTO_FREE char *name = next_name(group);
    AUTO_VECTOR struct buffer text = {0};
    vector_for_each (probe, probes)
        buffer_printf(&text, "%c:%s %s:0x%" PRIx64 "(0x%" PRIx64 ")\n", at_return ? 'r' : 'p', name,
                      descriptor_path(probe->file_fd).text, probe->offset, probe->semaphore_offset);
    return define(group, UPROBES, name, &text, ret_id);
}

bool probe_group_has_kprobes(const struct probe_group *group)
{
    return faccessat(group->tracefs_fd, KPROBES, F_OK, 0) == 0;
}

struct error *probe_group_define_kprobe(struct probe_group *group, const char *module,
                                        const char *symbol, bool at_return, uint64_t *ret_id)
{
    if (!is_kernel_identifier(symbol) || (module && !is_kernel_identifier(module)))
        return error_failure("'%s' is no name of a kernel function", symbol);
    AUTO_FREE char *name = next_name(group);
    AUTO_VECTOR struct buffer text = {0};
    buffer_printf(&text, "%c%.0d:%s %s%s%s\n", at_return ? 'r' : 'p', at_return ? MAX_ACTIVE : 0,
                  name, module ?: "", module ? ":" : "", symbol);
    return define(group, KPROBES, name, &text, ret_id);
}

static bool should_remove(const struct probe_group *group, const char *name, bool *ret_is_own)
{
    size_t length = strlen(group->name.text);
    *ret_is_own = strncmp(name, group->name.text, length) == 0 && name[length] == '/';
    return *ret_is_own ||
           (text_starts_with(name, GROUP_PREFIX) &&
            clock_now_ns() - ABANDONED_AFTER_NS > strtoull(name + strlen(GROUP_PREFIX), NULL, 16) &&
            clock_now_ns() > ABANDONED_AFTER_NS);
}

bool probe_group_remove(const struct probe_group *group)
{
    AUTO_CLOSE int fd = open_definitions(group, ALL_KINDS, O_RDWR);
    AUTO_VECTOR struct buffer listing = {0};
    if (fd < 0 || file_read_rest(fd, &listing))
        return true;
    bool is_gone = true, is_own;
    const char *last = "";
    // Each line is "p:GROUP/NAME FILE:OFFSET", and one command removes all the lines of a name.
    for (char *rest = buffer_text(&listing), *line; (line = strsep(&rest, "\n")) && *line;) {
        strsep(&line, ":");
        const char *name = strsep(&line, " ");
        if (!name || text_equal(name, last) || !should_remove(group, name, &is_own))
            continue;
        last = name;
        AUTO_FREE char *command = text_format("-:%s\n", name);
        is_gone &= file_write_all(fd, command, strlen(command)) != EBUSY || !is_own;
    }
    return is_gone;
}
