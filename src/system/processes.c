#include "system/processes.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/id_map.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "system/proc/text.h"

// The kernel cuts a program's name to this many bytes.
#define COMMAND_NAME_LENGTH 15

// The last of the numbers in a field, or 0.
static long last_number(const char *text, const char *name)
{
    long number = 0;
    for (const char *next = proc_find_field(text, name); next && isdigit((unsigned char)*next);) {
        char *end;
        number = strtol(next, &end, 10);
        next = end + strspn(end, " \t");
    }
    return number;
}

bool task_read_status(pid_t tid, struct task_status *ret)
{
    AUTO_VECTOR struct buffer contents = {0};
    if (file_read(&contents, "/proc/%d/status", tid))
        return false;
    const char *text = buffer_text(&contents), *state = proc_find_field(text, "State");
    *ret = (struct task_status){
        .pid = (pid_t)last_number(text, "Tgid"),
        .parent_pid = (pid_t)last_number(text, "PPid"),
        .namespace_pid = (pid_t)(last_number(text, "NStgid") ?: last_number(text, "Tgid")),
        .namespace_tid = (pid_t)last_number(text, "NSpid") ?: tid,
        .uid = (uid_t)last_number(text, "Uid"),
        .exited = state && (*state == 'Z' || *state == 'X'),
    };
    // The name in `status` is escaped; `comm` has it as it was set.
    if (file_read(&contents, "/proc/%d/comm", tid) || !contents.count)
        return false;
    snprintf(ret->name, sizeof(ret->name), "%.*s", (int)contents.count - 1, buffer_text(&contents));
    return true;
}

uint64_t task_read_ready_ns(pid_t tid)
{
    AUTO_VECTOR struct buffer text = {0};
    if (file_read(&text, "/proc/%d/schedstat", tid))
        return 0;
    const char *second = strchr(buffer_text(&text), ' ');
    return second ? strtoull(second, NULL, 10) : 0;
}

// A line for each hierarchy, "ID:CONTROLLERS:PATH". Services are in systemd's own, if it has one,
// or else in the unified one.
const char *process_read_cgroup(pid_t pid, struct buffer *ret)
{
    AUTO_VECTOR struct buffer contents = {0};
    file_read(&contents, "/proc/%d/cgroup", pid);
    const char *text = buffer_text(&contents);
    const char *path = strstr(text, ":name=systemd:") ?: strstr(text, "::") ?: "";
    path += strcspn(path, "/");
    ret->count = 0;
    buffer_append(ret, path, strcspn(path, "\n"));
    return buffer_text(ret);
}

static void list_numbers(const char *path, struct id_vector *ret)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    directory_list_numbers(fd, ret);
}

void process_list_all(struct id_vector *ret)
{
    list_numbers("/proc", ret);
}

void process_list_threads(pid_t pid, struct id_vector *ret)
{
    AUTO_FREE char *path = text_format("/proc/%d/task", pid);
    list_numbers(path, ret);
}

void process_list_descriptors(pid_t pid, struct id_vector *ret)
{
    AUTO_FREE char *path = text_format("/proc/%d/fd", pid);
    list_numbers(path, ret);
}

const char *task_read_stat(pid_t pid, pid_t tid, struct buffer *storage)
{
    const char *name_end = file_read(storage, "/proc/%d/task/%d/stat", pid, tid)
                               ? NULL
                               : strrchr(buffer_text(storage), ')');
    return name_end && strlen(name_end) > 4 ? name_end + 2 : NULL;
}

// Returns 0 if the process is gone.
static pid_t read_parent(pid_t pid, struct buffer *storage)
{
    const char *fields = task_read_stat(pid, pid, storage);
    return fields ? (pid_t)strtol(fields + 2, NULL, 10) : 0;
}

bool task_read_age(pid_t tid, uint64_t *ret_ns)
{
    const unsigned fields_before_start = 19;
    AUTO_VECTOR struct buffer storage = {0};
    const char *field = task_read_stat(tid, tid, &storage);
    if (!field || *field == 'Z' || *field == 'X')
        return false;
    for (unsigned i = 0; field && i < fields_before_start; i++)
        field = strchr(field + 1, ' ');
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t start_ns = field ? strtoull(field, NULL, 10) * tick_ns : 0;
    uint64_t now_ns = clock_read_ns(CLOCK_BOOTTIME);
    *ret_ns = now_ns - minimum(now_ns, start_ns);
    return true;
}

void process_list_children(pid_t pid, struct id_vector *ret)
{
    AUTO_VECTOR struct id_vector all = {0};
    AUTO_VECTOR struct buffer storage = {0};
    process_list_all(&all);
    vector_for_each (other, &all)
        if (read_parent((pid_t)*other, &storage) == pid)
            vector_push(ret, *other);
}

void process_list_descendants(const struct id_vector *pids, struct id_vector *ret)
{
    AUTO_VECTOR struct id_vector all = {0}, parents = {0};
    AUTO_VECTOR struct buffer storage = {0};
    process_list_all(&all);
    vector_for_each (pid, &all)
        vector_push(&parents,
                    (pid_t)*pid == getpid() ? 0 : (unsigned)read_parent((pid_t)*pid, &storage));

    CLEANUP(id_map_deinit) struct id_map family = {0};
    vector_for_each (pid, pids)
        id_map_number(&family, 0, *pid);
    // Parents mostly have the lower pids, so this takes few rounds.
    for (size_t known = 0; known != family.count;) {
        known = family.count;
        for (size_t i = 0; i < parents.count; i++) {
            if (id_map_get(&family, 0, parents.items[i]) && !id_map_get(&family, 0, all.items[i])) {
                id_map_number(&family, 0, all.items[i]);
                vector_push(ret, all.items[i]);
            }
        }
    }
}

bool process_read_cpu_ns(pid_t pid, uint64_t *ret)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
        return false;
    *ret = timespec_ns(time);
    return true;
}

bool process_can_be_observed(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/maps", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 || errno != EACCES;
}

// Tells apart long names that are the same once cut: by the program file, or for a script, by an
// argument.
static bool command_mentions(pid_t pid, const char *name)
{
    AUTO_VECTOR struct buffer arguments = {0};
    if (file_read(&arguments, "/proc/%d/cmdline", pid))
        return false;
    for (struct cursor cursor = cursor_over(buffer_bytes(&arguments)); cursor.left;)
        if (text_equal(path_base_name(cursor_string(&cursor)), name))
            return true;
    return false;
}

static bool runs_program(pid_t pid, const char *name)
{
    AUTO_FREE char *path = file_read_link("/proc/%d/exe", pid);
    return *path && (text_equal(path_base_name(path), name) || text_equal(path, name));
}

static bool is_named(pid_t pid, const char *name)
{
    struct task_status status;
    if (!task_read_status(pid, &status))
        return false;
    if (text_equal(status.name, name) || runs_program(pid, name))
        return true;
    return strlen(status.name) == COMMAND_NAME_LENGTH && text_starts_with(name, status.name) &&
           command_mentions(pid, name);
}

void process_list_named(const char *name, struct id_vector *ret)
{
    AUTO_VECTOR struct id_vector all = {0};
    process_list_all(&all);
    vector_for_each (pid, &all)
        if ((pid_t)*pid != getpid() && is_named((pid_t)*pid, name))
            vector_push(ret, *pid);
}

// Reads a number, and steps over the one character that ends it.
static uint64_t next_number(char **text, int base)
{
    uint64_t number = strtoull(*text, text, base);
    *text += **text != '\0';
    return number;
}

// "55d0a000-55d0b000 r-xp 00002000 fe:00 1234      /usr/bin/true"
static bool parse_mapping(char *line, char permission, struct executable_mapping *ret)
{
    *ret = (struct executable_mapping){.start = next_number(&line, 16)};
    ret->size = next_number(&line, 16) - ret->start;
    if (strlen(line) < 5 || (permission && !memchr(line, permission, 4)))
        return false;
    ret->is_writable = line[1] == 'w';
    ret->is_shared = line[3] == 's';
    line += 5;
    ret->offset = next_number(&line, 16);
    unsigned device_major = (unsigned)next_number(&line, 16);
    ret->device = makedev(device_major, (unsigned)next_number(&line, 16));
    ret->inode = next_number(&line, 10);
    ret->path = line + strspn(line, " ");
    return true;
}

static int for_each_mapping(pid_t tid, char permission, mapping_handler *handler, void *context)
{
    AUTO_VECTOR struct buffer contents = {0};
    int failure = file_read(&contents, "/proc/%d/maps", tid);
    if (failure)
        return failure;
    char *rest = buffer_text(&contents);
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct executable_mapping mapping;
        if (parse_mapping(line, permission, &mapping))
            handler(context, &mapping);
    }
    return 0;
}

int process_for_each_mapping(pid_t tid, mapping_handler *handler, void *context)
{
    return for_each_mapping(tid, 'x', handler, context);
}

int process_for_each_shared_mapping(pid_t tid, mapping_handler *handler, void *context)
{
    return for_each_mapping(tid, 's', handler, context);
}

int process_for_every_mapping(pid_t tid, mapping_handler *handler, void *context)
{
    return for_each_mapping(tid, 0, handler, context);
}

char *process_mapping_link(pid_t tid, const struct executable_mapping *mapping)
{
    return text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
                       mapping->start + mapping->size);
}

int process_open_foreign_root(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/root", pid);
    AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    // In another mount namespace, even the same directory is another mount.
    struct statx theirs, ours;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &theirs) < 0 ||
        statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) < 0)
        return -1;
    bool same = theirs.stx_mask & STATX_MNT_ID && theirs.stx_mnt_id == ours.stx_mnt_id &&
                theirs.stx_ino == ours.stx_ino;
    return same ? -1 : take_descriptor(&fd);
}
