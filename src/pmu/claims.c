// A claim is a file in the directory of sessions, which its holder keeps locked. The kernel drops
// the lock however the holder ends, and no forked child inherits it. Whoever then finds the file
// unlocked removes it.
//
// A process loses such a lock by closing any descriptor of the file, so it never opens its own
// claims. It recognises them by the process id in their names.
#include "pmu/claims.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "os/file.h"
#include "system/processes.h"
#include "system/state_directory.h"

// The number is the version of the layout.
#define CLAIM_SUFFIX ".claim1"
#define MAX_ATTEMPTS 1000

static void encode(const struct pmu_event_list *claimed, enum pmu_use use, const char *events,
                   const struct id_vector *pids, const char *session, struct buffer *out)
{
    buffer_append_string(out, session ?: "");
    buffer_append_string(out, events ?: "");
    buffer_append_varint(out, use);
    buffer_append_varint(out, pids ? pids->count + 1 : 0);
    for (size_t i = 0; pids && i < pids->count; i++)
        buffer_append_varint(out, pids->items[i]);
    vector_for_each (event, claimed) {
        if (!(*event)->encodings.count)
            continue;
        const struct pmu_encoding *encoding = &(*event)->encodings.items[0];
        buffer_append_string(out, (*event)->name);
        buffer_append_string(out, encoding->pmu);
        buffer_append_varint(out, encoding->type);
        buffer_append_varint(out, encoding->config);
        buffer_append_varint(out, encoding->config1);
        buffer_append_varint(out, encoding->takes_counter);
    }
}

static void decode_scope(struct cursor *cursor, struct arena *arena, struct pmu_holder *holder)
{
    uint64_t count = cursor_varint(cursor);
    holder->on_whole_cpus = !count;
    AUTO_VECTOR struct id_vector pids = {0};
    while (pids.count + 1 < count && !cursor->overrun)
        vector_push(&pids, (unsigned)cursor_varint(cursor));
    if (count == 1)
        process_list_children(holder->pid, &pids);
    if (pids.count)
        holder->pids = (struct id_vector){
            arena_copy(arena, pids.items, pids.count * sizeof(*pids.items)), pids.count};
}

static void decode(struct bytes contents, pid_t pid, struct arena *arena, struct pmu_holders *ret)
{
    struct cursor cursor = cursor_over(contents);
    const char *session = cursor_string(&cursor), *events = cursor_string(&cursor);
    struct pmu_holder holder = {.pid = pid};
    holder.use = cursor_varint(&cursor) == PMU_SAMPLE ? PMU_SAMPLE : PMU_COUNT;
    decode_scope(&cursor, arena, &holder);
    if (cursor.overrun)
        return;
    holder.session = *session ? arena_copy_text(arena, session) : NULL;
    holder.events = *events ? arena_copy_text(arena, events) : NULL;
    while (cursor.left) {
        const char *event = cursor_string(&cursor), *pmu = cursor_string(&cursor);
        holder.type = (uint32_t)cursor_varint(&cursor);
        holder.config = cursor_varint(&cursor);
        holder.config1 = cursor_varint(&cursor);
        holder.takes_counter = cursor_varint(&cursor);
        if (cursor.overrun)
            return;
        holder.event = arena_copy_text(arena, event);
        holder.pmu = arena_copy_text(arena, pmu);
        vector_push(ret, holder);
    }
}

static void read_claim(int directory_fd, const char *name, struct arena *arena,
                       struct pmu_holders *ret)
{
    AUTO_CLOSE int fd = file_open_regular(directory_fd, name, O_NOFOLLOW);
    if (fd < 0)
        return;
    struct flock lock = {.l_type = F_RDLCK};
    // Holding the lock blocks a creator that has yet to lock the file, which then sees that the
    // file has gone.
    if (fcntl(fd, F_SETLK, &lock) == 0) {
        unlinkat(directory_fd, name, 0);
        return;
    }
    AUTO_VECTOR struct buffer contents = {0};
    if (fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && !file_read_rest(fd, &contents))
        decode(buffer_bytes(&contents), lock.l_pid, arena, ret);
}

static int is_claim(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, CLAIM_SUFFIX);
}

static void read_claims(int directory_fd, struct arena *arena, struct pmu_holders *ret)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(directory_fd, ".", &entries, is_claim, versionsort);
    for (int i = 0; i < count; i++) {
        if (strtol(entries[i]->d_name, NULL, 10) != getpid())
            read_claim(directory_fd, entries[i]->d_name, arena, ret);
        free(entries[i]);
    }
}

void pmu_list_holders(struct arena *arena, struct pmu_holders *ret)
{
    AUTO_CLOSE int directory_fd = -1;
    error_destroy(state_directory_open(false, &directory_fd));
    if (directory_fd >= 0)
        read_claims(directory_fd, arena, ret);
}

static int create_locked(int directory_fd)
{
    for (unsigned number = 0; number < MAX_ATTEMPTS; number++) {
        AUTO_FREE char *name = text_format("%d.%u" CLAIM_SUFFIX, getpid(), number);
        AUTO_CLOSE int fd =
            openat(directory_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (fd < 0 && errno != EEXIST)
            break;
        struct stat status;
        if (fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
            fstat(fd, &status) == 0 && status.st_nlink)
            return take_descriptor(&fd);
    }
    return -1;
}

int pmu_claim(const struct pmu_event_list *claimed, enum pmu_use use, const char *events,
              const struct id_vector *pids)
{
    AUTO_CLOSE int directory_fd = -1;
    error_destroy(state_directory_open(true, &directory_fd));
    if (directory_fd < 0)
        return -1;
    // Reading removes dead claims, so they cannot pile up.
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct pmu_holders others = {0};
    read_claims(directory_fd, &arena, &others);

    AUTO_FREE char *session = session_of_this_process(directory_fd);
    AUTO_VECTOR struct buffer contents = {0};
    encode(claimed, use, events, pids, session, &contents);
    AUTO_CLOSE int fd = create_locked(directory_fd);
    return fd < 0 || file_write_all(fd, contents.items, contents.count) ? -1 : take_descriptor(&fd);
}
