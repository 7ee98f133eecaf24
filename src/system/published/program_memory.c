#include "system/published/program_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "os/file.h"
#include "system/processes.h"

#define MEMORY_PATH "/memfd:" KT_MEMORY_NAME " (deleted)"

// Avoids asking the file's filesystem, which could be the program's own and never answer.
static bool describe_memfd(int fd, struct statx *ret)
{
    AUTO_CLOSE int sample = memfd_create("", MFD_CLOEXEC);
    struct stat expected;
    return fstat(sample, &expected) == 0 &&
           statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, ret) == 0 &&
           makedev(ret->stx_dev_major, ret->stx_dev_minor) == expected.st_dev &&
           S_ISREG(ret->stx_mode);
}

bool program_memory_init(struct program_memory *memory, int fd, pid_t pid)
{
    struct statx file;
    if (!describe_memfd(fd, &file))
        return false;
    // A lease would make a blocking open wait for the program.
    AUTO_CLOSE int own = open(descriptor_path(fd).text, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    int seals = fcntl(own, F_GET_SEALS);
    struct stat sealed;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(own, &sealed) < 0)
        return false;
    *memory = (struct program_memory){pid, own, file.stx_ino, (uint64_t)sealed.st_size};
    memory->header = program_memory_map(memory, 0, KT_HEADER_SIZE);
    if (!memory->header)
        return false;
    if (memory->header->magic != KT_MEMORY_MAGIC) {
        munmap(memory->header, KT_HEADER_SIZE);
        return false;
    }
    take_descriptor(&own);
    return true;
}

void program_memory_deinit(struct program_memory *memory)
{
    munmap(memory->header, KT_HEADER_SIZE);
    close(memory->fd);
}

void *program_memory_map(const struct program_memory *memory, uint64_t offset, uint64_t size)
{
    if (offset > memory->file_size || size > memory->file_size - offset)
        return NULL;
    void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->fd, (off_t)offset);
    if (address == MAP_FAILED)
        return NULL;
    madvise(address, size, MADV_DONTDUMP);
    // A child of ours would keep our locks.
    madvise(address, size, MADV_DONTFORK);
    return address;
}

bool program_memory_is_in_use(const struct program_memory *memory)
{
    struct flock lock = {F_WRLCK, SEEK_SET, KT_LOCK_OF_PROGRAM, 1};
    return fcntl(memory->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static int open_descriptor(pid_t tid, uint64_t inode)
{
    AUTO_VECTOR struct id_vector numbers = {0};
    process_list_descriptors(tid, &numbers);
    vector_for_each (number, &numbers) {
        AUTO_FREE char *path = text_format("/proc/%d/fd/%u", tid, *number);
        AUTO_FREE char *target = file_read_link("%s", path);
        if (!text_equal(target, MEMORY_PATH))
            continue;
        AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
        struct statx file;
        if (describe_memfd(fd, &file) && file.stx_ino == inode)
            return take_descriptor(&fd);
    }
    return -1;
}

struct search {
    pid_t pid, tid;
    inode_test *is_known;
    const void *context;
    struct program_memories *found;
    bool closed;
};

static void consider_mapping(void *context, const struct executable_mapping *mapping)
{
    struct search *search = context;
    if (mapping->offset || !text_equal(mapping->path, MEMORY_PATH) ||
        (search->is_known && search->is_known(search->context, mapping->inode)))
        return;
    AUTO_FREE char *path = process_mapping_link(search->tid, mapping);
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        fd = open_descriptor(search->tid, mapping->inode);
    struct task_status status;
    if (!task_read_status(search->tid, &status) || status.exited)
        return;
    search->closed |= fd < 0;
    struct program_memory memory;
    if (fd < 0 || !program_memory_init(&memory, fd, search->pid))
        return;
    // A child has its parent's memory mapped until it has made its own. A recorder maps it too.
    if (memory.header->pid == (uint32_t)status.namespace_pid)
        vector_push(search->found, memory);
    else
        program_memory_deinit(&memory);
}

// A main thread that has exited shows no mappings; the others still do. 0 if there is none.
static pid_t find_live_thread(pid_t pid)
{
    struct task_status status;
    if (task_read_status(pid, &status) && !status.exited)
        return pid;
    AUTO_VECTOR struct id_vector tids = {0};
    process_list_threads(pid, &tids);
    vector_for_each (tid, &tids)
        if (task_read_status((pid_t)*tid, &status) && !status.exited)
            return (pid_t)*tid;
    return 0;
}

enum search_result program_memory_search(pid_t pid, inode_test *is_known, const void *context,
                                         struct program_memories *ret)
{
    struct search search = {pid, find_live_thread(pid), is_known, context, ret};
    int failure =
        search.tid ? process_for_each_shared_mapping(search.tid, consider_mapping, &search) : ESRCH;
    if (failure)
        return failure == EACCES || failure == EPERM ? SEARCH_DENIED : SEARCH_GONE;
    return search.closed ? SEARCH_CLOSED : SEARCH_DONE;
}

struct error *search_result_error(enum search_result result, pid_t pid)
{
    if (result == SEARCH_CLOSED)
        return error_failure(
            "process %d has closed the descriptor that leads to what it publishes; "
            "run with sudo, or record it from its start",
            pid);
    if (result == SEARCH_DENIED)
        return error_failure("cannot look into process %d: it is another user's, or has privileges "
                             "that you lack; run with sudo",
                             pid);
    return error_failure("there is no process %d; ps -e lists the running ones", pid);
}
