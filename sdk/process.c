#include "sdk/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sdk/catalog.h"
#include "sdk/counters.h"
#include "sdk/segments.h"
#include "sdk/sessions.h"

// The file is sparse: only the pages that are written to exist.
#define FILE_SIZE (UINT64_C(1) << 42)

struct kt_fork_state kt_fork_state;
SMALL_STATE struct kt_memory *kt_memory;
_Thread_local unsigned kt_depth __attribute__((tls_model("initial-exec")));

SMALL_STATE static uint32_t last_epoch;
// The descriptor is only for recorders to find. The program may close it, and reuse its number.
static struct {
    int fd;
    // A copy, while the process is recorded. A child needs two descriptors to announce itself, and
    // closing these gives it two even if the program has used up all the rest.
    int spare_fd;
    struct stat status;
} published = {.fd = -1, .spare_fd = -1};

static bool is_published_file(int fd)
{
    struct stat now;
    return fd >= 0 && fstat(fd, &now) == 0 && now.st_dev == published.status.st_dev &&
           now.st_ino == published.status.st_ino;
}

int kt_process_descriptor(void)
{
    return is_published_file(published.fd) ? published.fd : -1;
}

static void close_file(void)
{
    if (is_published_file(published.fd))
        close(published.fd);
    if (is_published_file(published.spare_fd))
        close(published.spare_fd);
    published.fd = published.spare_fd = -1;
}

// Leaves the last few descriptors under the limit to the program.
static void keep_spare_descriptor(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (published.fd >= 0 && (rlim_t)published.fd < limit.rlim_cur / 2)
        published.spare_fd = fcntl(published.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

// Returns the file's size, or 0 if it cannot be created.
static uint64_t create_file(void)
{
    // Growing a file beyond this limit raises SIGXFSZ.
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t size = limit.rlim_cur < FILE_SIZE ? limit.rlim_cur : FILE_SIZE;
    int fd =
        size > KT_HEADER_SIZE ? memfd_create(KT_MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;
    if (fd >= 0 && fd <= STDERR_FILENO) {
        int standard = fd;
        fd = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(standard);
    }
    if (fd < 0)
        return 0;
    struct flock alive = {F_WRLCK, SEEK_SET, KT_LOCK_OF_PROGRAM, 1};
    if (ftruncate(fd, (off_t)size) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0 ||
        fcntl(fd, F_OFD_SETLK, &alive) < 0 || fstat(fd, &published.status) < 0) {
        close(fd);
        return 0;
    }
    published.fd = fd;
    return size;
}

// A program that may not share memory gets private memory, in which everything stays off.
static struct kt_memory *map_header(uint64_t *file_size)
{
    void *header = MAP_FAILED;
    if (*file_size)
        header =
            mmap(NULL, HEADER_MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, published.fd, 0);
    if (header == MAP_FAILED) {
        *file_size = 0;
        header = mmap(NULL, HEADER_MAPPING_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    if (header == MAP_FAILED)
        return NULL;
    // A core dump would fill in every page.
    madvise(header, HEADER_MAPPING_SIZE, MADV_DONTDUMP);
    return header;
}

// Sites point into the header, so a child's header is mapped over its parent's.
static bool replace_parent_header(struct kt_memory *own)
{
    kt_catalog_copy(own, kt_memory);
    kt_counters_copy(own, kt_memory);
    kt_sessions_copy(own, kt_memory);
    return mremap(own, HEADER_MAPPING_SIZE, HEADER_MAPPING_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
                  kt_memory) != MAP_FAILED;
}

static void set_up(void)
{
    close_file();
    uint64_t file_size = create_file();
    struct kt_memory *own = map_header(&file_size);
    bool has_own = own && (!kt_memory || replace_parent_header(own));
    kt_segments_forget();
    if (!has_own || !file_size)
        close_file();
    // A child then goes on in its parent's header, where its events are counted as lost.
    if (!has_own)
        return;
    if (!kt_memory) {
        madvise(&kt_fork_state, sizeof(kt_fork_state), MADV_WIPEONFORK);
        kt_sessions_read_environment(own);
        kt_memory = own;
    }
    kt_segments_start(file_size);
    kt_memory->version = KT_MEMORY_VERSION;
    kt_memory->pid = (uint32_t)getpid();
    prctl(PR_GET_NAME, kt_memory->name);
    if (kt_sessions_join())
        keep_spare_descriptor();
}

uint32_t kt_process_ready(void)
{
    uint32_t epoch = kt_fork_state.epoch;
    if (epoch)
        return epoch;
    int saved_errno = errno;
    // Signals are blocked, so a thread that spins here waits only for another thread, and only
    // briefly.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (atomic_flag_test_and_set(&kt_fork_state.setting_up))
        sched_yield();
    if (!kt_fork_state.epoch) {
        set_up();
        kt_fork_state.epoch = ++last_epoch;
    }
    atomic_flag_clear(&kt_fork_state.setting_up);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
    return kt_fork_state.epoch;
}

// Sets a child up at the fork, not at its first event, so that a session can find it and enable it.
static void set_up_child(void)
{
    kt_fork_state.epoch = 0;
    atomic_flag_clear(&kt_fork_state.setting_up);
    if (kt_memory)
        kt_process_ready();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, set_up_child);
}
