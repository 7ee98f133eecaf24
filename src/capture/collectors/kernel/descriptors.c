#include "capture/collectors/kernel/descriptors.h"

#include <fcntl.h>

#include "base/text.h"
#include "os/file.h"
#include "system/proc/text.h"
#include "system/processes.h"

// The kernel's usual limit. A higher descriptor goes without a name.
#define DESCRIPTOR_LIMIT (1 << 20)
#define DELETED_MARK " (deleted)"

void descriptors_deinit(struct descriptors *descriptors)
{
    descriptors_forget(descriptors);
    vector_deinit(&descriptors->tables);
    task_slots_deinit(&descriptors->by_pid);
    string_pool_deinit(&descriptors->paths);
}

static struct descriptor_table *table_of(struct descriptors *descriptors, uint32_t pid)
{
    return vector_slot(&descriptors->tables, task_slot(&descriptors->by_pid, pid));
}

struct descriptor descriptors_get(struct descriptors *descriptors, uint32_t pid, int fd)
{
    const struct descriptor_table *table = table_of(descriptors, pid);
    return (size_t)fd < table->count ? table->items[fd] : (struct descriptor){0};
}

void descriptors_set(struct descriptors *descriptors, uint32_t pid, int fd,
                     struct descriptor descriptor)
{
    if (fd < 0 || fd >= DESCRIPTOR_LIMIT)
        return;
    if (descriptor.path)
        descriptor.path = string_pool_intern(&descriptors->paths, descriptor.path);
    struct descriptor_table *table = table_of(descriptors, pid);
    *vector_slot(table, (size_t)fd) = descriptor;
}

void descriptors_close(struct descriptors *descriptors, uint32_t pid, unsigned first, unsigned last,
                       bool on_exec)
{
    struct descriptor_table *table = table_of(descriptors, pid);
    for (size_t fd = first; fd <= last && fd < table->count; fd++)
        table->items[fd] = (struct descriptor){on_exec ? table->items[fd].path : NULL, on_exec};
}

void descriptors_survey(struct descriptors *descriptors, uint32_t pid)
{
    AUTO_VECTOR struct id_vector fds = {0};
    AUTO_VECTOR struct buffer details = {0};
    process_list_descriptors((pid_t)pid, &fds);
    vector_for_each (fd, &fds) {
        AUTO_FREE char *path = file_read_link("/proc/%u/fd/%u", pid, *fd);
        if (!*path || file_read(&details, "/proc/%u/fdinfo/%u", pid, *fd))
            continue;
        if (text_ends_with(path, DELETED_MARK))
            path[strlen(path) - strlen(DELETED_MARK)] = '\0';
        long flags = strtol(proc_find_field(buffer_text(&details), "flags") ?: "", NULL, 8);
        descriptors_set(descriptors, pid, (int)*fd, (struct descriptor){path, flags & O_CLOEXEC});
    }
}

void descriptors_fork(struct descriptors *descriptors, uint32_t parent_pid, uint32_t pid)
{
    const struct descriptor_table parents = *table_of(descriptors, parent_pid);
    struct descriptor_table *table = table_of(descriptors, pid);
    table->count = 0;
    vector_for_each (descriptor, &parents)
        vector_push(table, *descriptor);
}

void descriptors_exec(struct descriptors *descriptors, uint32_t pid)
{
    struct descriptor_table *table = table_of(descriptors, pid);
    vector_for_each (descriptor, table)
        if (descriptor->closes_on_exec)
            *descriptor = (struct descriptor){0};
}

void descriptors_exit(struct descriptors *descriptors, uint32_t pid)
{
    struct descriptor_table *table = table_of(descriptors, pid);
    vector_deinit(table);
    task_slot_release(&descriptors->by_pid, pid);
}

void descriptors_forget(struct descriptors *descriptors)
{
    vector_for_each (table, &descriptors->tables)
        vector_deinit(table);
}

void descriptors_keep_paths(struct descriptors *descriptors)
{
    vector_for_each (table, &descriptors->tables)
        vector_for_each (descriptor, table)
            string_pool_keep(&descriptors->paths, &descriptor->path);
}
